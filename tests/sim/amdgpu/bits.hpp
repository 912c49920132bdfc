// Bit operations that the scalar and the vector unit share. A search that finds nothing gives -1.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace indium::sim::amdgpu {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

template <typename T>
constexpr unsigned width = sizeof(T) * 8;

template <typename T>
T reversed(T value) {
  T result = 0;
  for (unsigned i = 0; i < width<T>; ++i) result = result << 1 | (value >> i & 1);
  return result;
}

template <typename T>
u32 leading_zeros(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

template <typename T>
u32 trailing_zeros(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <typename T>
u32 leading_signs(T value) {
  return leading_zeros<std::make_unsigned_t<T>>(value < 0 ? ~value : value);
}

// Extended as T is signed or not.
template <typename T>
T extract(T value, unsigned first, unsigned count) {
  if (count == 0) return 0;
  if (count >= width<T>) return value >> first;
  const unsigned spare = width<T> - count;
  return static_cast<T>(static_cast<std::make_unsigned_t<T>>(value >> first) << spare) >> spare;
}

// How two values can relate. A comparison is the set of relations for which it holds.
enum Relation : u32 { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <typename T>
bool relates(T a, T b, u32 relations) {
  return (relations & (a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered)) != 0;
}

}  // namespace indium::sim::amdgpu
