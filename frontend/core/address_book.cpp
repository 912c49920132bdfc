#include "frontend/core/address_book.hpp"

namespace indium::core {

void AddressBook::add(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  allocations_.emplace(allocation.address, allocation);
}

bool AddressBook::remove(const void* start) {
  const std::lock_guard lock(mutex_);
  return allocations_.erase(reinterpret_cast<uintptr_t>(start)) != 0;
}

std::optional<Allocation> AddressBook::find(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return std::nullopt;
  const Allocation& before = std::prev(next)->second;
  if (address - before.address >= before.storage->size()) return std::nullopt;
  return before;
}

std::vector<std::shared_ptr<Storage>> AddressBook::all_usm() const {
  std::vector<std::shared_ptr<Storage>> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [address, allocation] : allocations_)
    if (allocation.type != Allocation::svm) all.push_back(allocation.storage);
  return all;
}

void AddressBook::add_buffer(const Device& device, uint64_t address,
                             const std::shared_ptr<Storage>& storage) {
  const std::lock_guard lock(mutex_);
  buffers_[{&device.root(), address}] = storage;
}

void AddressBook::remove_buffer(const Device& device, uint64_t address) {
  if (mutex_.is_lost()) return;  // The caller is a destructor.
  const std::lock_guard lock(mutex_);
  const auto entry = buffers_.find({&device.root(), address});
  // A newer buffer on the same host memory may have taken the entry.
  if (entry != buffers_.end() && entry->second.expired()) buffers_.erase(entry);
}

std::shared_ptr<Storage> AddressBook::find_buffer(const Device& device, uint64_t address) const {
  std::shared_ptr<Storage> storage;  // Outlives the lock, which a buffer's destructor takes.
  const std::lock_guard lock(mutex_);
  const auto next = buffers_.upper_bound({&device.root(), address});
  if (next == buffers_.begin()) return nullptr;
  const auto& [start, entry] = *std::prev(next);
  if (start.first == &device.root()) storage = entry.lock();
  return storage && address - start.second < storage->size() ? storage : nullptr;
}

}  // namespace indium::core
