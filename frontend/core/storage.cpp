#include "frontend/core/storage.hpp"

#include <algorithm>
#include <cstring>

namespace indium::core {

Storage::Storage(std::span<const Device* const> roots, const pipe::ResourceDesc& desc)
    : desc_(desc) {
  add_replicas(roots);
  if (residency_ && desc.host_memory) residency_->write(host_copy, 0, desc.size);
  // A lack of memory is best reported by the call that asks for it.
  if (replicas_.size() == 1) resource_at(0);
}

Storage::Storage(std::span<const Device* const> roots, const Device& importer,
                 const pipe::ExternalMemory& memory)
    : desc_{.size = memory.size}, importer_(&importer.root()), is_read_only_(memory.is_read_only) {
  add_replicas(roots);
  replicas_[index_of(importer)].resource = importer_->screen().import_resource(memory);
  prepare(importer_, Box::linear(0, size()), Access::Overwrite);
}

void Storage::add_replicas(std::span<const Device* const> roots) {
  for (const Device* root : roots) {
    replicas_.push_back({root, nullptr});
    if (!uses_host_copy(*root)) residency_.emplace();
  }
  std::ranges::stable_sort(replicas_, {}, [&](const Replica& each) { return rank(*each.root); });
}

// Other devices, and the host, may work on copies, which another API has now outdated.
void Storage::acquire(const Box& box) {
  resource(*importer_)->hand_over(true);
  prepare(importer_, box, Access::Overwrite);
}

void Storage::release(const Box& box) {
  prepare(importer_, box, Access::Read);
  resource(*importer_)->hand_over(false);
}

// The lowest provides the host's copy. A device with memory of its own can only share an address
// that its driver chose.
int Storage::rank(const Device& device) const {
  if (device.shares_host_memory()) return 1;
  return device.has_svm() && desc_.placement != pipe::Placement::Device ? 0 : 2;
}

bool Storage::uses_host_copy(const Device& device) const {
  return device.shares_host_memory() ||
         (device.has_svm() && desc_.placement == pipe::Placement::Host);
}

std::shared_ptr<pipe::Resource> Storage::resource(const Device& device) {
  const std::lock_guard lock(mutex_);
  return resource_at(index_of(device));
}

std::byte* Storage::host_memory() {
  const std::lock_guard lock(mutex_);
  return view(host_copy);
}

size_t Storage::index_of(const Device& device) const {
  return std::ranges::find(replicas_, &device.root(), &Replica::root) - replicas_.begin();
}

const std::shared_ptr<pipe::Resource>& Storage::resource_at(size_t index) {
  Replica& replica = replicas_[index];
  if (replica.resource) return replica.resource;
  pipe::ResourceDesc desc = desc_;
  if (!replica.root->has_svm()) desc.placement = pipe::Placement::Device;
  if (!replica.root->shares_host_memory() && desc.placement == pipe::Placement::Device)
    desc.host_memory = replica.root->caps().wraps_host_memory ? desc.host_memory : nullptr;
  else if (index != 0)
    desc.host_memory = view(host_copy);
  return replica.resource = replica.root->screen().create_resource(desc);
}

std::byte* Storage::view(unsigned copy) {
  if (copy != host_copy) return resource_at(copy - 1)->map();
  return desc_.host_memory ? static_cast<std::byte*>(desc_.host_memory) : resource_at(0)->map();
}

void Storage::move_rows(const Device* device, const Box& box, Access access) {
  const std::lock_guard lock(mutex_);
  const bool on_host = !device || uses_host_copy(*device);
  const unsigned copy = on_host ? host_copy : index_of(*device) + 1;
  const Residency::Fetch fetch = [&](unsigned from, uint64_t begin, uint64_t end) {
    transfer(from, copy, begin, end - begin);
  };
  const Box runs = box.is_contiguous() ? Box::linear(box.offset, box.end() - box.offset) : box;
  for (uint64_t row = 0; row < runs.rows(); ++row) {
    const uint64_t begin = runs.row_start(row);
    const uint64_t end = begin + runs.extent[0];
    if (access != Access::Overwrite) residency_->read(copy, begin, end, fetch);
    if (access != Access::Read) residency_->write(copy, begin, end);
  }
}

void Storage::transfer(unsigned from, unsigned to, uint64_t offset, uint64_t size) {
  const std::byte* source = view(from);
  std::byte* destination = view(to);
  if (from != host_copy) resource_at(from - 1)->invalidate(offset, size);
  // The host's copy may be a device's view.
  if (source != destination) std::memcpy(destination + offset, source + offset, size);
  if (to != host_copy) resource_at(to - 1)->flush(offset, size);
}

}  // namespace indium::core
