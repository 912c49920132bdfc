#pragma once

#include <cstdint>

namespace indium::nir {

// An image is a pointer into Space::Image, which only image operations can use.
enum class Space : uint8_t { Private, Global, Constant, Local, Generic, Image };

// A scalar or a vector. There are no aggregates: memory is bytes, and accesses carry the type.
struct Type {
  enum class Kind : uint8_t { Void, Bool, Int, Float, Pointer };

  Kind kind = Kind::Void;
  uint8_t bits = 0;  // Of one element.
  Space space = Space::Private;
  uint16_t lanes = 1;

  constexpr bool operator==(const Type&) const = default;

  static constexpr Type integer(unsigned bits) { return {Kind::Int, static_cast<uint8_t>(bits)}; }
  static constexpr Type floating(unsigned bits) {
    return {Kind::Float, static_cast<uint8_t>(bits)};
  }
  static constexpr Type pointer(Space space) { return {Kind::Pointer, 64, space}; }

  constexpr bool is_void() const { return kind == Kind::Void; }
  constexpr bool is_bool() const { return kind == Kind::Bool; }
  constexpr bool is_int() const { return kind == Kind::Int; }
  constexpr bool is_float() const { return kind == Kind::Float; }
  constexpr bool is_pointer() const { return kind == Kind::Pointer; }
  constexpr bool is_vector() const { return lanes > 1; }

  constexpr Type with_lanes(unsigned count) const {
    return {kind, bits, space, static_cast<uint16_t>(count)};
  }
  constexpr Type element() const { return with_lanes(1); }
  constexpr Type with_element(Type element) const { return element.with_lanes(lanes); }
  constexpr Type as_int() const { return with_element(integer(bits)); }
  constexpr Type as_bool() const { return with_element({Kind::Bool, 1}); }

  // Bytes that an access touches: 12 for three floats. Booleans are never in memory.
  constexpr uint32_t size() const { return element_size() * lanes; }
  constexpr uint32_t element_size() const { return (bits + 7U) / 8U; }
};

constexpr Type void_type{};
constexpr Type boolean{Type::Kind::Bool, 1};
constexpr Type i8 = Type::integer(8);
constexpr Type i16 = Type::integer(16);
constexpr Type i32 = Type::integer(32);
constexpr Type i64 = Type::integer(64);
constexpr Type f16 = Type::floating(16);
constexpr Type f32 = Type::floating(32);
constexpr Type f64 = Type::floating(64);

constexpr uint64_t truncate_bits(uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace indium::nir
