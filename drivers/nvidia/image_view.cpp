// Texture objects over an image's own linear memory, so nothing is copied.
#include "drivers/nvidia/image_view.hpp"

#include <optional>

namespace indium::nvidia {
namespace {

using abi::ChannelType;
using cuda::api;
using cuda::DeviceAttribute;

struct Channels {
  cuda::ChannelFormat format;
  uint32_t size;
};

// The units gain by turning normalised integers into floats. Plain loads of the other types are
// faster than they are.
std::optional<Channels> channels_of(abi::ImageFormat format) {
  if (format.order == abi::ChannelOrder::sRGBA || format.order == abi::ChannelOrder::sBGRA)
    return std::nullopt;
  switch (format.type) {
    case ChannelType::UNorm8: return Channels{cuda::ChannelFormat::Unsigned8, 1};
    case ChannelType::SNorm8: return Channels{cuda::ChannelFormat::Signed8, 1};
    case ChannelType::UNorm16: return Channels{cuda::ChannelFormat::Unsigned16, 2};
    case ChannelType::SNorm16: return Channels{cuda::ChannelFormat::Signed16, 2};
    default: return std::nullopt;
  }
}

bool has_texture_layout(const Gpu& gpu, const abi::ImageDescriptor& image) {
  return image.address % gpu.attribute(DeviceAttribute::TextureAlignment) == 0 &&
         image.row_pitch % gpu.attribute(DeviceAttribute::TexturePitchAlignment) == 0 &&
         image.row_pitch <= gpu.attribute(DeviceAttribute::MaxTexturePitch) &&
         image.width <= gpu.attribute(DeviceAttribute::MaxTextureWidth) &&
         image.height <= gpu.attribute(DeviceAttribute::MaxTextureHeight);
}

class ImageView final : public pipe::ImageView {
 public:
  ImageView(Gpu& gpu, std::shared_ptr<pipe::Resource> resource, const abi::ImageDescriptor& image)
      : gpu_(gpu), resource_(std::move(resource)), descriptor_(image) {}

  ~ImageView() override {
    const Current current(gpu_);
    if (descriptor_.textures >= abi::Textures::Nearest)
      api().destroy_texture(descriptor_.nearest_texture);
    if (descriptor_.textures == abi::Textures::NearestAndLinear)
      api().destroy_texture(descriptor_.linear_texture);
  }

  // Apart from the constructor, so that the destructor undoes a failure halfway.
  void create_textures(Channels channels) {
    const Current current(gpu_);
    descriptor_.nearest_texture = create_texture(channels, cuda::Filter::Nearest);
    descriptor_.textures = abi::Textures::Nearest;
    // The filter's weights have eight bits, which would show in a finer format.
    if (channels.size > 1) return;
    descriptor_.linear_texture = create_texture(channels, cuda::Filter::Linear);
    descriptor_.textures = abi::Textures::NearestAndLinear;
  }

  const abi::ImageDescriptor& descriptor() const override { return descriptor_; }

 private:
  cuda::Texture create_texture(Channels channels, cuda::Filter filter) const {
    const cuda::PitchedImage image{.address = descriptor_.address,
                                   .format = channels.format,
                                   .channels = descriptor_.texel_size / channels.size,
                                   .width = descriptor_.width,
                                   .height = descriptor_.height,
                                   .pitch = descriptor_.row_pitch};
    const cuda::Sampler sampler{.filter = filter};
    cuda::Texture texture = 0;
    cuda::check(api().create_texture(&texture, &image, &sampler, nullptr), "create a texture");
    return texture;
  }

  Gpu& gpu_;
  std::shared_ptr<pipe::Resource> resource_;
  abi::ImageDescriptor descriptor_;
};

}  // namespace

std::shared_ptr<pipe::ImageView> create_image_view(Gpu& gpu,
                                                   std::shared_ptr<pipe::Resource> resource,
                                                   abi::ImageKind kind,
                                                   const abi::ImageDescriptor& image) {
  const std::optional<Channels> channels = channels_of(image.format);
  if (kind != abi::ImageKind::Plane || !channels || !has_texture_layout(gpu, image)) return nullptr;
  auto view = std::make_shared<ImageView>(gpu, std::move(resource), image);
  view->create_textures(*channels);
  return view;
}

}  // namespace indium::nvidia
