// Buffers, images and samplers.
#pragma once

#include <map>
#include <mutex>

#include "frontend/core/command.hpp"
#include "frontend/core/context.hpp"
#include "nir-lite/abi/image.hpp"
#include "nir-lite/abi/pipe.hpp"

namespace indium::gl {
struct Object;
}

namespace indium::core {

struct ImageLayout {
  // A box of texels, in bytes from the start of the image.
  Box box(const abi::Extent3& origin, const abi::Extent3& region) const;
  Box whole() const { return box({}, extent); }
  bool has_slices() const;
  abi::ImageDescriptor descriptor(uint64_t address) const;
  // With the padding after the last row.
  uint64_t byte_size() const { return saturating_multiply(slice_pitch, extent[2]); }

  abi::ImageKind kind = abi::ImageKind::None;
  abi::ImageFormat format;
  uint32_t texel_size = 0;
  abi::Extent3 extent{};  // The last counts slices, or the layers of either kind of array.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

struct PipeLayout {
  uint32_t packet_size = 0;
  uint32_t max_packets = 0;
};

// A buffer, an image or a pipe: a view of a range of some storage.
class Memory : public ObjectOf<cl_mem, Tag::Memory, CL_INVALID_MEM_OBJECT> {
 public:
  struct Desc {
    cl_mem_flags flags = 0;
    Properties properties;
    uint64_t size = 0;
    ImageLayout image;  // Its kind is None for a buffer.
    PipeLayout pipe;
    std::shared_ptr<const gl::Object> gl_object;
  };

  // With storage of its own, which is `host_pointer` if that is not null.
  Memory(Context& context, Desc desc, void* host_pointer);
  Memory(Context& context, Desc desc, std::shared_ptr<Storage> imported);
  // On the memory of an SVM or USM allocation, from `pointer` on.
  Memory(Context& context, Desc desc, const Allocation& allocation, void* pointer);
  // A view that starts `origin` bytes into `parent`.
  Memory(Memory& parent, Desc desc, uint64_t origin);
  ~Memory();

  Context& context() const { return *context_; }
  const Memory* parent() const { return parent_.get(); }
  cl_mem_flags flags() const { return desc_.flags; }
  const Properties& properties() const { return desc_.properties; }
  uint64_t size() const { return desc_.size; }
  uint64_t origin() const { return parent_ ? offset_ - parent_->offset_ : 0; }
  void* host_pointer() const { return host_pointer_; }  // Null without CL_MEM_USE_HOST_PTR.
  bool is_image() const { return desc_.image.kind != abi::ImageKind::None; }
  const ImageLayout& image() const { return desc_.image; }
  bool is_pipe() const { return desc_.pipe.max_packets != 0; }
  const PipeLayout& pipe() const { return desc_.pipe; }
  bool is_buffer() const { return !is_image() && !is_pipe(); }
  const gl::Object* gl_object() const { return desc_.gl_object.get(); }

  // `box` counts from the start of this object.
  Place place(Box box);
  Place whole() { return place(is_image() ? image().whole() : Box::linear(0, size())); }
  uint64_t address(const Device& device) const;
  // Made once for each device. Null if the device has none for this image.
  std::shared_ptr<pipe::ImageView> image_view(const Device& device);
  std::byte* host_memory() const { return storage_->host_memory() + offset_; }

  // Sets the first contents, from rows at `source` that `source_box` describes.
  void initialize(const void* source, const Box& source_box);
  void initialize(const abi::PipeHeader& header);

  // For cl_ext_buffer_device_address: lets kernels reach the buffer through bare addresses.
  void publish_addresses();
  bool has_published_addresses() const;

  Mappings mappings;

 private:
  const std::shared_ptr<Context> context_;
  const std::shared_ptr<Memory> parent_;
  const Desc desc_;
  const std::shared_ptr<Storage> storage_;
  const uint64_t offset_ = 0;  // In the storage.
  void* const host_pointer_;
  std::vector<std::pair<const Device*, uint64_t>> published_addresses_;
  std::mutex views_mutex_;
  std::map<const Device*, std::shared_ptr<pipe::ImageView>> views_;
};

class Sampler : public ObjectOf<cl_sampler, Tag::Sampler, CL_INVALID_SAMPLER> {
 public:
  struct Desc {
    cl_bool normalized_coordinates = CL_TRUE;
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
    cl_filter_mode filter = CL_FILTER_NEAREST;
    Properties properties;
  };

  Sampler(Context& context, Desc desc) : context_(share(context)), desc_(std::move(desc)) {}

  Context& context() const { return *context_; }
  const Desc& desc() const { return desc_; }
  // As a kernel receives it.
  uint32_t bits() const;

 private:
  const std::shared_ptr<Context> context_;
  const Desc desc_;
};

}  // namespace indium::core
