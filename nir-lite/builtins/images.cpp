// Images on linear memory: addressing and filtering. texel.cpp has the formats.
//
// No coordinate reaches outside the image: a read there gives the border or the edge, and a write
// is dropped.
#include <cstddef>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/builtins/texel.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace builtins {
namespace {

using abi::ImageDescriptor;
using abi::ImageKind;
namespace sampler = abi::sampler;

// A place in an image: its offset in bytes, and whether it is inside.
struct Place {
  Expr offset;
  Expr inside;

  Place operator+(const Place& other) const {
    return {offset + other.offset, inside && other.inside};
  }
};

// The image that an instruction works on.
class Image : public ImageFields {
 public:
  Image(Builder& builder, const Value& instruction)
      : ImageFields(builder, instruction.operand(0)),
        builder_(builder),
        kind_(instruction.attributes.image) {}

  bool is_array() const { return kind_ == ImageKind::LineArray || kind_ == ImageKind::PlaneArray; }
  // Not counting layers.
  unsigned dimensions() const {
    if (kind_ == ImageKind::Volume) return 3;
    return kind_ == ImageKind::Plane || kind_ == ImageKind::PlaneArray ? 2 : 1;
  }

  Place origin() const { return {constant(builder_, i64, 0), constant(builder_, boolean, 1)}; }
  Place along(unsigned axis, Expr index) const {
    const Expr pitch = axis == 0 ? format().size().to(i64)
                                 : field(i64, axis == 1 ? offsetof(ImageDescriptor, row_pitch)
                                                        : offsetof(ImageDescriptor, slice_pitch));
    return {index.to(i64) * pitch, index.as_unsigned() < extent(axis)};
  }
  // For an index that is known to be inside.
  Place within(unsigned axis, Expr index) const {
    return {along(axis, index).offset, origin().inside};
  }
  // The layer that a read's coordinate names.
  Place layer(Expr coordinate) const {
    if (!is_array()) return origin();
    Expr index = coordinate[dimensions()];
    if (index.type().is_float()) index = rint(clamp(index, 0, 0x1p30)).to(i32);
    return within(2, clamp(index, 0, extent(2) - 1));
  }

  Value* pointer(const Place& place) const {
    const Expr start = field(Type::pointer(Space::Global), offsetof(ImageDescriptor, address));
    return builder_.ptr_add(start.value(), place.offset.value());
  }
  Expr fetch(const Place& place, bool as_float) const {
    const Expr words = branch(
        place.inside, [&] { return format().load(pointer(place)); },
        [&] { return constant(builder_, i32.with_lanes(4), 0); });
    return format().decode(words, as_float);
  }

 private:
  Builder& builder_;
  ImageKind kind_;
};

Expr has_mode(Expr bits, uint32_t mode) { return (bits & sampler::address_mask) == mode; }

// Integer coordinates come with the nearest filter, and without normalising or repeating.
Expr read_at_integers(const Image& image, Expr coordinate, Expr bits, bool as_float) {
  const Expr to_edge = has_mode(bits, sampler::address_clamp_to_edge);
  Place place = image.layer(coordinate);
  for (unsigned axis = 0; axis < image.dimensions(); ++axis) {
    const Expr index = coordinate[axis];
    const Place step =
        image.along(axis, select(to_edge, clamp(index, 0, image.extent(axis) - 1), index));
    place = place + Place{step.offset, step.inside || to_edge};
  }
  return image.fetch(place, as_float);
}

// The two texels on one axis between which a coordinate falls. The nearest filter takes the first.
struct Neighbours {
  Place first;
  Place second;
  Expr weight;  // Of the second.
};

Neighbours neighbours(const Image& image, unsigned axis, Expr s, Expr bits, Expr linear) {
  const Expr extent = image.extent(axis);
  const Expr repeats = has_mode(bits, sampler::address_repeat);
  const Expr has_border = has_mode(bits, sampler::address_clamp);
  s = select(repeats, s - floor(s), s);
  s = select(has_mode(bits, sampler::address_mirrored_repeat), abs(s - rint(s * 0.5) * 2), s);
  s = select((bits & sampler::normalized_coordinates) != 0, s * extent.to(f32), s);
  const Expr u = clamp(select(linear, s - 0.5, s), -1, extent.to(f32));
  const auto place = [&](Expr i) {
    const Expr wrapped = select(i < 0, i + extent, select(i >= extent, i - extent, i));
    const Place step =
        image.along(axis, select(has_border, i, select(repeats, wrapped, clamp(i, 0, extent - 1))));
    return Place{step.offset, step.inside || !has_border};
  };
  const Expr index = floor(u).to(i32);
  return {place(index), place(index + 1), u - floor(u)};
}

// A loop over the corners keeps the code small while the sampler is unknown, and unrolls once it
// is.
Expr filter(const Image& image, const Place& layer, std::span<const Neighbours> axes, Expr linear) {
  Builder& builder = linear.builder();
  const Type type = f32.with_lanes(4);
  Value* sum = builder.alloca_bytes(type.size(), type.size());
  builder.store(sum, builder.real(type, 0));
  const Expr corners = select(linear, 1 << axes.size(), constant(builder, i32, 1));
  builder.for_range(
      corners.like(0).value(), corners.value(), corners.like(1).value(), [&](Value* counter) {
        const Expr corner = corners.with(counter);
        Place place = layer;
        Expr weight = 1;
        for (size_t axis = 0; axis < axes.size(); ++axis) {
          const Neighbours& pair = axes[axis];
          const Expr second = (corner & (1 << axis)) != 0;
          place = place + Place{select(second, pair.second.offset, pair.first.offset),
                                select(second, pair.second.inside, pair.first.inside)};
          const Expr share = select(second, pair.weight, 1 - pair.weight);
          weight = axis == 0 ? share : weight * share;
        }
        const Expr texel = image.fetch(place, true);
        const Expr so_far = texel.with(builder.load(type, sum));
        builder.store(sum, select(linear, mad(texel, weight, so_far), texel).value());
      });
  return {builder, builder.load(type, sum)};
}

Expr read_at_floats(const Image& image, Expr coordinate, Expr bits, bool as_float) {
  // Integers cannot be filtered.
  const Expr linear = (bits & (as_float ? sampler::filter_linear : 0)) != 0;
  std::vector<Neighbours> axes;
  for (unsigned axis = 0; axis < image.dimensions(); ++axis)
    axes.push_back(neighbours(image, axis, coordinate[axis], bits, linear));
  Place place = image.layer(coordinate);
  if (as_float) return filter(image, place, axes, linear);
  for (const Neighbours& pair : axes) place = place + pair.first;
  return image.fetch(place, false);
}

Expr read(Builder& builder, const Value& instruction) {
  const Image image(builder, instruction);
  const Expr coordinate(builder, instruction.operand(1));
  const Expr bits = instruction.operands().size() > 2
                        ? Expr(builder, instruction.operand(2))
                        : constant(builder, i32, sampler::address_none);
  const Type type = instruction.type;
  const Expr channels = coordinate.type().is_float()
                            ? read_at_floats(image, coordinate.to(f32), bits, type.is_float())
                            : read_at_integers(image, coordinate.to(i32), bits, type.is_float());
  return image.format().to_rgba(channels).slice(0, type.lanes).to(type);
}

void write(Builder& builder, const Value& instruction) {
  const Image image(builder, instruction);
  const Expr coordinate = Expr(builder, instruction.operand(1)).to(i32);
  Expr colour(builder, instruction.operand(2));
  colour = colour.to(colour.type().is_float() ? f32 : i32);
  if (!colour.type().is_vector()) colour = colour.splat(4);
  Place place = image.is_array() ? image.along(2, coordinate[image.dimensions()]) : image.origin();
  for (unsigned axis = 0; axis < image.dimensions(); ++axis)
    place = place + image.along(axis, coordinate[axis]);
  const TexelFormat& format = image.format();
  const Expr words = format.encode(format.from_rgba(colour));
  builder.if_then(place.inside.value(), [&] { format.store(image.pointer(place), words); });
}

// Where `size` bytes start, in a plane whose rows are taken for bytes.
Place place_of_bytes(const Image& image, Expr coordinate, unsigned size) {
  const Expr x = coordinate[0].to(i64);
  const Expr row_size = image.extent(0).to(i64) * image.format().size().to(i64);
  return Place{x, x >= 0 && x + size <= row_size} + image.along(1, coordinate[1]);
}

// Past an edge, each byte comes from its own place in the nearest texel.
Expr read_bytes(Builder& builder, const Value& instruction) {
  const Image image(builder, instruction);
  const Expr coordinate = Expr(builder, instruction.operand(1)).to(i32);
  const Type type = instruction.type;
  const Place whole = place_of_bytes(image, coordinate, type.size());
  const auto at_once = [&] { return coordinate.with(builder.load(type, image.pointer(whole), 1)); };
  const auto one_by_one = [&] {
    const Expr texel_size = image.format().size();
    const Place row = image.within(1, clamp(coordinate[1], 0, image.extent(1) - 1));
    std::vector<Expr> bytes;
    for (unsigned index = 0; index < type.size(); ++index) {
      const Expr x = coordinate[0] + index, in_texel = x & (texel_size - 1);
      const Expr offset = clamp(x - in_texel, 0, (image.extent(0) - 1) * texel_size) + in_texel;
      bytes.emplace_back(builder,
                         builder.load(i8, image.pointer(row + Place{offset.to(i64), row.inside})));
    }
    return coordinate.with(builder.bitcast(compose(bytes).value(), type));
  };
  return branch(whole.inside, at_once, one_by_one);
}

void write_bytes(Builder& builder, const Value& instruction) {
  const Image image(builder, instruction);
  const Expr coordinate = Expr(builder, instruction.operand(1)).to(i32);
  Value* data = instruction.operand(2);
  const Place whole = place_of_bytes(image, coordinate, data->type.size());
  const auto at_once = [&] {
    builder.store(image.pointer(whole), data, 1);
    return nullptr;
  };
  const auto one_by_one = [&] {
    Value* bytes = builder.bitcast(data, i8.with_lanes(data->type.size()));
    for (unsigned index = 0; index < data->type.size(); ++index) {
      const Place place = place_of_bytes(image, coordinate + coordinate.lanes({index, 0}), 1);
      builder.if_then(place.inside.value(),
                      [&] { builder.store(image.pointer(place), builder.extract(bytes, index)); });
    }
    return nullptr;
  };
  builder.if_else(whole.inside.value(), at_once, one_by_one);
}

Value* lower(Builder& builder, Value* value) {
  switch (value->op) {
    case Op::ImageRead: return read(builder, *value).value();
    case Op::ImageWrite: write(builder, *value); return nothing(builder);
    case Op::ImageReadBytes: return read_bytes(builder, *value).value();
    case Op::ImageWriteBytes: write_bytes(builder, *value); return nothing(builder);
    case Op::ImageSize: return Image(builder, *value).extent(value->attributes.axis).value();
    case Op::ImageOrder: return Image(builder, *value).format().order().value();
    case Op::ImageType: return Image(builder, *value).format().type().value();
    default: return nullptr;
  }
}

}  // namespace
}  // namespace builtins

bool lower_images(Function& function) { return rewrite(function, builtins::lower); }

}  // namespace indium::nir
