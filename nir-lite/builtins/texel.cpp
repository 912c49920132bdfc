#include "nir-lite/builtins/texel.hpp"

#include <array>
#include <cstddef>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using Order = abi::ChannelOrder;
using Channel = abi::ChannelType;

struct ChannelLayout {
  Channel type;
  unsigned bits;
  bool is_signed;
};

constexpr ChannelLayout float_channels[] = {
    {Channel::UNorm8, 8, false}, {Channel::Float, 32, false}, {Channel::UNorm16, 16, false},
    {Channel::Half, 16, false},  {Channel::SNorm8, 8, true},  {Channel::SNorm16, 16, true}};
constexpr ChannelLayout integer_channels[] = {
    {Channel::UInt8, 8, false}, {Channel::UInt16, 16, false}, {Channel::UInt32, 32, false},
    {Channel::SInt8, 8, true},  {Channel::SInt16, 16, true},  {Channel::SInt32, 32, true}};

// Places in a colour that no channel fills.
constexpr unsigned zero = 4;
constexpr unsigned one = 5;

struct OrderLayout {
  Order order;
  unsigned channels;
  std::array<unsigned, 4> rgba;  // The channel that each comes from.
};

constexpr OrderLayout orders[] = {
    {Order::RGBA, 4, {0, 1, 2, 3}},        {Order::BGRA, 4, {2, 1, 0, 3}},
    {Order::ARGB, 4, {1, 2, 3, 0}},        {Order::ABGR, 4, {3, 2, 1, 0}},
    {Order::sRGBA, 4, {0, 1, 2, 3}},       {Order::sBGRA, 4, {2, 1, 0, 3}},
    {Order::R, 1, {0, zero, zero, one}},   {Order::RG, 2, {0, 1, zero, one}},
    {Order::A, 1, {zero, zero, zero, 0}},  {Order::Intensity, 1, {0, 0, 0, 0}},
    {Order::Luminance, 1, {0, 0, 0, one}}, {Order::Depth, 1, {0, zero, zero, one}}};

constexpr unsigned texel_sizes[] = {4, 16, 8, 1, 2};

constexpr unsigned key_of(const ChannelLayout& layout) {
  return static_cast<unsigned>(layout.type);
}
constexpr unsigned key_of(const OrderLayout& layout) { return static_cast<unsigned>(layout.order); }
constexpr unsigned key_of(unsigned size) { return size; }

// Runs `arm` for the entry that has the key, or else for the last.
template <typename Entry>
Expr choose(Expr key, std::span<const Entry> entries,
            const std::function<Expr(const std::type_identity_t<Entry>&)>& arm) {
  if (entries.size() == 1) return arm(entries[0]);
  return branch(
      key == key_of(entries[0]), [&] { return arm(entries[0]); },
      [&] { return choose(key, entries.subspan(1), arm); });
}

// The texel's size is a product of powers of two, whose exponents are packed two bits a key.
Expr texel_size(Expr order, Expr type) {
  uint64_t channel_counts = 0;
  uint64_t channel_sizes = 0;
  for (const OrderLayout& layout : orders)
    channel_counts |= uint64_t{layout.channels / 2} << (2 * key_of(layout));
  for (const auto& layouts : {std::span(float_channels), std::span(integer_channels)})
    for (const ChannelLayout& layout : layouts)
      channel_sizes |= uint64_t{layout.bits / 16} << (2 * key_of(layout));
  const auto look_up = [](uint64_t table, Expr key) {
    return (table >> key.to(i64) * 2).to(i32) & 3;
  };
  return 1 << (look_up(channel_counts, order) + look_up(channel_sizes, type));
}

Type access_type(unsigned size) {
  return size < 4 ? Type::integer(8 * size) : i32.with_lanes(size / 4);
}

Expr padded(Expr words) {
  const unsigned missing = 4 - words.type().lanes;
  return missing == 0 ? words
                      : compose({words, constant(words.builder(), i32.with_lanes(missing), 0)});
}

// Shifts work on whole words, which suits a vectoriser better than narrow lanes do.
Expr unpack(Expr words, const ChannelLayout& layout) {
  if (layout.bits == 32) return words;
  const Expr spread = layout.bits == 8 ? words.swizzle({0, 0, 0, 0}) : words.swizzle({0, 0, 1, 1});
  const Expr at_top =
      spread << (layout.bits == 8 ? spread.lanes({24, 16, 8, 0}) : spread.lanes({16, 0, 16, 0}));
  return (at_top.as_signed(layout.is_signed) >> (32 - layout.bits)).as_signed();
}

Expr pack(Expr fields, const ChannelLayout& layout) {
  if (layout.bits == 32) return fields;
  const Expr f = layout.is_signed ? fields & truncate_bits(~uint64_t{0}, layout.bits) : fields;
  if (layout.bits == 8) return padded(f[0] | f[1] << 8 | f[2] << 16 | f[3] << 24);
  return padded(compose({f[0] | f[1] << 16, f[2] | f[3] << 16}));
}

int largest_value(const ChannelLayout& layout) {
  return (1 << (layout.bits - (layout.is_signed ? 1 : 0))) - 1;
}

Expr field_to_float(Expr fields, const ChannelLayout& layout) {
  if (layout.type == Channel::Float) return fields.as_float();
  if (layout.type == Channel::Half) return fields.to(i16).as_float().to(f32);
  const Expr value = fields.to(f32) * (1.0 / largest_value(layout));
  return layout.is_signed ? max(value, -1) : value;
}

Expr float_to_field(Expr value, const ChannelLayout& layout) {
  if (layout.type == Channel::Float) return value.bits();
  if (layout.type == Channel::Half) return value.to(f16).bits().as_unsigned().to(i32);
  const int high = largest_value(layout);
  const Expr scaled = (layout.is_signed ? select(is_nan(value), 0, value) : value) * high;
  return rint(clamp(scaled, layout.is_signed ? -high - 1 : 0, high)).to(i32);
}

Expr integer_to_field(Expr value, const ChannelLayout& layout) {
  if (layout.bits == 32) return value;
  const int high = largest_value(layout);
  return layout.is_signed ? clamp(value, -high - 1, high) : min(value.as_unsigned(), high);
}

// The powers are minimax polynomials in a root of the argument, where they are nearly straight.
Expr srgb_to_linear(Expr c) {
  const Expr t = mad(c, 1 / 1.055, 0.055 / 1.055);
  const Expr curve = t * t *
                     polynomial(sqrt(t), {-0.125785008, 0.582233727, -1.15879273, 1.32488775,
                                          -1.04252601, 1.38883233, 0.0311475601});
  return select(c <= 0.04045, c * (1 / 12.92), select(c == 1, c, curve));
}

Expr linear_to_srgb(Expr c) {
  const Expr curve = polynomial(
      sqrt(sqrt(min(c, 1))), {0.0813287422, -0.335498452, 1.12267888, 0.196136862, -0.0646116585});
  return select(c > 0.0031308, curve, c * 12.92);
}

// Alpha is linear, and last in both sRGB orders.
Expr map_colours(Expr condition, Expr channels, Expr (*transfer)(Expr)) {
  return branch(
      condition,
      [&] {
        return compose({transfer(channels.slice(0, 3)), channels[3]});
      },
      [&] { return channels; });
}

Value* descriptor_of(Builder& builder, Value* image) {
  if (image->is(Op::SpaceCast)) image = image->operand(0);
  return builder.convert(Op::SpaceCast, image, Type::pointer(Space::Constant));
}

}  // namespace

ImageFields::ImageFields(Builder& builder, Value* image)
    : descriptor_(builder, descriptor_of(builder, image)),
      format_(field(i32, offsetof(abi::ImageDescriptor, format.order)),
              field(i32, offsetof(abi::ImageDescriptor, format.type))) {}

Expr ImageFields::field(Type type, size_t offset) const {
  Builder& builder = descriptor_.builder();
  return {builder, builder.load_invariant(type, builder.ptr_offset(descriptor_.value(), offset))};
}

Expr ImageFields::extent(unsigned axis) const {
  return field(i32, offsetof(abi::ImageDescriptor, width) + axis * sizeof(uint32_t));
}

TexelFormat::TexelFormat(Expr order, Expr type)
    : order_(order), type_(type), size_(texel_size(order, type)) {}

Expr TexelFormat::is_srgb() const {
  return order_ == static_cast<unsigned>(Order::sRGBA) ||
         order_ == static_cast<unsigned>(Order::sBGRA);
}

Expr TexelFormat::load(Value* pointer) const {
  return choose<unsigned>(size_, texel_sizes, [&](unsigned size) {
    const Expr data = size_.with(size_.builder().load(access_type(size), pointer));
    return padded(data.as_unsigned().to(i32));
  });
}

void TexelFormat::store(Value* pointer, Expr words) const {
  for (const unsigned size : texel_sizes)
    words.builder().if_then((size_ == size).value(), [&] {
      const Type type = access_type(size);
      words.builder().store(pointer, words.slice(0, type.lanes).to(type).value());
    });
}

Expr TexelFormat::decode(Expr words, bool as_float) const {
  if (!as_float)
    return choose<ChannelLayout>(type_, integer_channels, [&](const ChannelLayout& layout) {
      return unpack(words, layout);
    });
  return choose<ChannelLayout>(type_, float_channels, [&](const ChannelLayout& layout) {
    const Expr channels = field_to_float(unpack(words, layout), layout);
    return layout.type == Channel::UNorm8 ? map_colours(is_srgb(), channels, srgb_to_linear)
                                          : channels;
  });
}

Expr TexelFormat::encode(Expr channels) const {
  if (!channels.type().is_float())
    return choose<ChannelLayout>(type_, integer_channels, [&](const ChannelLayout& layout) {
      return pack(integer_to_field(channels, layout), layout);
    });
  return choose<ChannelLayout>(type_, float_channels, [&](const ChannelLayout& layout) {
    const Expr values = layout.type == Channel::UNorm8
                            ? map_colours(is_srgb(), channels, linear_to_srgb)
                            : channels;
    return pack(float_to_field(values, layout), layout);
  });
}

Expr TexelFormat::to_rgba(Expr channels) const {
  const Expr sources = compose({channels, channels[0].like(0), channels[0].like(1)});
  return choose<OrderLayout>(order_, orders, [&](const OrderLayout& layout) {
    return sources.swizzle({layout.rgba.begin(), layout.rgba.end()});
  });
}

Expr TexelFormat::from_rgba(Expr colour) const {
  return choose<OrderLayout>(order_, orders, [&](const OrderLayout& layout) {
    std::vector<uint64_t> picked(4);
    for (unsigned place = 4; place-- > 0;)
      if (layout.rgba[place] < zero) picked[layout.rgba[place]] = place;
    return colour.swizzle(picked);
  });
}

}  // namespace indium::nir::builtins
