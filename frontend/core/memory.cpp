#include "frontend/core/memory.hpp"

#include <cstring>

namespace indium::core {

Box ImageLayout::box(const abi::Extent3& origin, const abi::Extent3& region) const {
  return {offset_of(0, {origin[0] * texel_size, origin[1], origin[2]}, row_pitch, slice_pitch),
          {region[0] * texel_size, region[1], region[2]},
          row_pitch,
          slice_pitch};
}

abi::ImageDescriptor ImageLayout::descriptor(uint64_t address) const {
  return {.address = address,
          .row_pitch = row_pitch,
          .slice_pitch = slice_pitch,
          .width = static_cast<uint32_t>(extent[0]),
          .height = static_cast<uint32_t>(extent[1]),
          .depth = static_cast<uint32_t>(extent[2]),
          .texel_size = texel_size,
          .format = format};
}

bool ImageLayout::has_slices() const {
  using Kind = abi::ImageKind;
  return kind == Kind::LineArray || kind == Kind::PlaneArray || kind == Kind::Volume;
}

Memory::Memory(Context& context, Desc desc, void* host_pointer)
    : context_(share(context)),
      desc_(std::move(desc)),
      storage_(std::make_shared<Storage>(
          context.roots(),
          pipe::ResourceDesc{.size = is_image() ? image().whole().end() : size(),
                             .host_memory = host_pointer,
                             .mapped_often = (flags() & CL_MEM_ALLOC_HOST_PTR) != 0 || gl_object(),
                             .node = context.node()})),
      host_pointer_(host_pointer) {}

Memory::Memory(Context& context, Desc desc, std::shared_ptr<Storage> imported)
    : context_(share(context)),
      desc_(std::move(desc)),
      storage_(std::move(imported)),
      host_pointer_(nullptr) {}

Memory::Memory(Context& context, Desc desc, const Allocation& allocation, void* pointer)
    : context_(share(context)),
      desc_(std::move(desc)),
      storage_(allocation.storage),
      offset_(allocation.offset_of(pointer)),
      host_pointer_(pointer) {}

Memory::Memory(Memory& parent, Desc desc, uint64_t origin)
    : context_(parent.context_),
      parent_(share(parent)),
      desc_(std::move(desc)),
      storage_(parent.storage_),
      offset_(parent.offset_ + origin),
      host_pointer_(parent.host_pointer_ ? static_cast<char*>(parent.host_pointer_) + origin
                                         : nullptr) {}

Memory::~Memory() {
  for (const auto& [device, address] : published_addresses_)
    context_->addresses().remove_buffer(*device, address);
}

Place Memory::place(Box box) {
  box.offset += offset_;
  return {{shared_from_this(), storage_.get()}, box};
}

std::shared_ptr<pipe::ImageView> Memory::image_view(const Device& device) {
  if (device.shares_host_memory()) return nullptr;
  const std::lock_guard lock(views_mutex_);
  if (const auto known = views_.find(&device); known != views_.end()) return known->second;
  return views_[&device] = device.screen().create_image_view(
             storage_->resource(device), image().kind, image().descriptor(address(device)));
}

uint64_t Memory::address(const Device& device) const {
  return storage_->resource(device)->address() + offset_;
}

void Memory::initialize(const void* source, const Box& source_box) {
  const Box box = whole().box;
  std::byte* destination = storage_->host_memory();
  for (uint64_t row = 0; row < box.rows(); ++row)
    std::memcpy(destination + box.row_start(row),
                static_cast<const std::byte*>(source) + source_box.row_start(row), box.extent[0]);
  storage_->prepare(nullptr, box, Access::Overwrite);
}

void Memory::initialize(const abi::PipeHeader& header) {
  std::memcpy(storage_->host_memory(), &header, sizeof header);
  storage_->prepare(nullptr, Box::linear(0, sizeof header), Access::Overwrite);
}

void Memory::publish_addresses() {
  for (const Device* device : context_->roots()) {
    const uint64_t start = storage_->resource(*device)->address();
    published_addresses_.emplace_back(device, start);
    context_->addresses().add_buffer(*device, start, whole().storage);
  }
}

bool Memory::has_published_addresses() const {
  return parent_ ? parent_->has_published_addresses() : !published_addresses_.empty();
}

uint32_t Sampler::bits() const {
  namespace bits = abi::sampler;
  constexpr uint32_t by_mode[] = {bits::address_none, bits::address_clamp_to_edge,
                                  bits::address_clamp, bits::address_repeat,
                                  bits::address_mirrored_repeat};
  return (desc_.normalized_coordinates ? bits::normalized_coordinates : 0) |
         by_mode[desc_.addressing - CL_ADDRESS_NONE] |
         (desc_.filter == CL_FILTER_LINEAR ? bits::filter_linear : bits::filter_nearest);
}

}  // namespace indium::core
