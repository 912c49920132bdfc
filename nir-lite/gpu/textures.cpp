// The choice between a texture and memory is a branch on the descriptor and the sampler. So every
// variant of a kernel reads a given image in the same way, and a specialised one has only that way.
#include <cstddef>

#include "nir-lite/builtins/texel.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

using namespace builtins;
using abi::ImageDescriptor;
using abi::Textures;
namespace sampler = abi::sampler;

class TextureRead {
 public:
  TextureRead(Builder& builder, const Value& read, TextureFetch fetch)
      : descriptor_(builder, read.operand(0)),
        coordinate_(Expr(builder, read.operand(1)).slice(0, 2)),
        bits_(read.operands().size() > 2 ? Expr(builder, read.operand(2))
                                         : constant(builder, i32, sampler::address_none)),
        fetch_(fetch) {}

  // A texture clamps to the edge. The border is added to the nearest texel only.
  Expr is_possible() const {
    const Expr textures = descriptor_.field(i32, offsetof(ImageDescriptor, textures));
    const Expr mode = bits_ & sampler::address_mask;
    return select(
        is_linear(),
        textures == static_cast<uint32_t>(Textures::NearestAndLinear) &&
            mode <= sampler::address_clamp_to_edge,
        textures != static_cast<uint32_t>(Textures::None) && mode <= sampler::address_clamp);
  }

  Expr colour() const {
    const Expr extent = compose({descriptor_.extent(0), descriptor_.extent(1)});
    if (!has_real_coordinate())
      return descriptor_.format().to_rgba(nearest(coordinate_.to(i32), extent));
    const Expr given = coordinate_.to(f32);
    const Expr place =
        select((bits_ & sampler::normalized_coordinates) != 0, given * extent.to(f32), given);
    return descriptor_.format().to_rgba(branch(
        is_linear(),
        [&] { return fetch_(texture(offsetof(ImageDescriptor, linear_texture)), place); },
        [&] { return nearest(floor(clamp(place, -1, extent.to(f32))).to(i32), extent); }));
  }

 private:
  bool has_real_coordinate() const { return coordinate_.type().is_float(); }
  Expr is_linear() const {
    return (bits_ & (has_real_coordinate() ? sampler::filter_linear : 0)) != 0;
  }
  Expr texture(size_t field) const { return descriptor_.field(i64, field); }

  Expr nearest(Expr index, Expr extent) const {
    const Expr inside = apply(Op::SMin, {apply(Op::SMax, {index, 0}), extent - 1});
    const Expr channels = fetch_(texture(offsetof(ImageDescriptor, nearest_texture)), inside);
    // An integer coordinate outside gives the border under every mode but one, as in memory.
    const Expr mode = bits_ & sampler::address_mask;
    const Expr has_border = has_real_coordinate() ? mode == sampler::address_clamp
                                                  : mode != sampler::address_clamp_to_edge;
    return select(has_border && (index[0] != inside[0] || index[1] != inside[1]), 0, channels);
  }

  ImageFields descriptor_;
  Expr coordinate_;
  Expr bits_;
  TextureFetch fetch_;
};

}  // namespace

bool read_through_textures(Function& function, TextureFetch fetch) {
  return rewrite(function, [&](Builder& b, Value* read) -> Value* {
    if (!read->is(Op::ImageRead) || read->attributes.image != abi::ImageKind::Plane ||
        !read->type.is_float())
      return nullptr;
    const TextureRead texture(b, *read, fetch);
    return branch(
               texture.is_possible(),
               [&] { return texture.colour().slice(0, read->type.lanes).to(read->type); },
               [&] {
                 return Expr(b, b.emit(read->op, read->type, read->operands(), read->attributes));
               })
        .value();
  });
}

}  // namespace indium::nir
