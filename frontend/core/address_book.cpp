#include "frontend/core/address_book.hpp"

#include "util/checks.hpp"

namespace indium::core {

void AddressBook::add(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  allocations_.emplace(allocation.address, allocation);
}

bool AddressBook::remove(const void* start) {
  const std::lock_guard lock(mutex_);
  Allocations::node_type allocation = allocations_.extract(reinterpret_cast<uintptr_t>(start));
  if (!allocation) return false;
  if ((util::checks() & abi::CheckBounds) != 0) hold_back(std::move(allocation));
  return true;
}

void AddressBook::hold_back(Allocations::node_type allocation) {
  constexpr uint64_t most_bytes = 256 << 20;
  constexpr size_t most_allocations = 1 << 16;
  order_of_freeing_.push_back(allocation.key());
  freed_bytes_ += allocation.mapped().storage->size();
  freed_.insert(std::move(allocation));
  while (freed_.size() > 1 && (freed_bytes_ > most_bytes || freed_.size() > most_allocations)) {
    freed_bytes_ -= freed_.extract(order_of_freeing_.front()).mapped().storage->size();
    order_of_freeing_.pop_front();
  }
}

std::optional<Allocation> AddressBook::find(const void* pointer) const {
  return find_in(allocations_, pointer);
}

std::optional<Allocation> AddressBook::find_freed(const void* pointer) const {
  return find_in(freed_, pointer);
}

std::optional<Allocation> AddressBook::find_in(const Allocations& allocations,
                                               const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::lock_guard lock(mutex_);
  const auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return std::nullopt;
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
