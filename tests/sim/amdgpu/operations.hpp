// What each vector ALU instruction computes in one lane. An operation is written as a lambda, whose
// signature gives the types of its operands.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tests/sim/amdgpu/bits.hpp"
#include "tests/sim/amdgpu/half.hpp"
#include "tests/sim/amdgpu/syntax.hpp"

namespace indium::sim::amdgpu {

constexpr unsigned most_lanes = 64, most_sources = 4;

struct Lanes {
  unsigned count;
  bool clamp;
  // The two words of each source. A lane mask comes as a word for each lane.
  const u32* sources[most_sources][2];
  u32 results[2][most_lanes];
  u32 flags[most_lanes];
};

// A result with a bit for the lane mask, such as a carry.
template <typename T>
struct Flagged {
  T value;
  bool flag;
};

// A result that the clamp modifier saturates to T, and that else wraps.
template <typename T>
struct Exact {
  i64 value;
};

// Whether float denormals follow the wave's mode.
enum class Denormals : uint8_t { ByMode, Flushed, Kept };

struct Operation {
  std::string_view name;
  void (*run)(Lanes&);
  Type result;
  bool has_flag;
  unsigned source_count;
  Type sources[most_sources];
  Denormals denormals;
};

// By the name that gfx9 has for it, less `v_`. Null if there is none.
const Operation* find_integer_operation(std::string_view name);
const Operation* find_float_operation(std::string_view name);

namespace lanewise {

template <typename T>
constexpr Type type_of = Type::None;
template <>
inline constexpr Type type_of<bool> = Type::Flag;
template <>
inline constexpr Type type_of<u16> = Type::U16;
template <>
inline constexpr Type type_of<i16> = Type::I16;
template <>
inline constexpr Type type_of<Half> = Type::F16;
template <>
inline constexpr Type type_of<u32> = Type::U32;
template <>
inline constexpr Type type_of<i32> = Type::I32;
template <>
inline constexpr Type type_of<float> = Type::F32;
template <>
inline constexpr Type type_of<u64> = Type::U64;
template <>
inline constexpr Type type_of<i64> = Type::I64;
template <>
inline constexpr Type type_of<double> = Type::F64;
template <typename T>
inline constexpr Type type_of<Flagged<T>> = type_of<T>;
template <typename T>
inline constexpr Type type_of<Exact<T>> = type_of<T>;

template <typename T>
constexpr bool has_flag = std::is_same_v<T, bool> || requires(T result) {
  result.flag;
};

template <typename T>
T load(const u32* low, const u32* high, unsigned lane) {
  if constexpr (std::is_same_v<T, bool>)
    return low[lane] != 0;
  else if constexpr (sizeof(T) == 2)
    return std::bit_cast<T>(static_cast<u16>(low[lane]));
  else if constexpr (sizeof(T) == 4)
    return std::bit_cast<T>(low[lane]);
  else
    return std::bit_cast<T>(low[lane] | u64{high[lane]} << 32);
}

template <typename T>
void store(Lanes& lanes, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    lanes.flags[lane] = value;
  } else if constexpr (sizeof(T) == 2) {
    lanes.results[0][lane] = std::bit_cast<u16>(value);
  } else if constexpr (sizeof(T) == 4) {
    lanes.results[0][lane] = std::bit_cast<u32>(value);
  } else {
    lanes.results[0][lane] = std::bit_cast<u64>(value);
    lanes.results[1][lane] = std::bit_cast<u64>(value) >> 32;
  }
}

template <typename T>
void store(Lanes& lanes, unsigned lane, Flagged<T> result) {
  store(lanes, lane, result.value);
  store(lanes, lane, result.flag);
}

template <typename T>
T saturated(i64 value) {
  return std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <typename T>
void store(Lanes& lanes, unsigned lane, Exact<T> result) {
  store(lanes, lane, lanes.clamp ? saturated<T>(result.value) : static_cast<T>(result.value));
}

// Inactive lanes are computed too, which is quicker than skipping them.
template <typename Function, typename... Sources, size_t... index>
void run(Lanes& lanes, std::index_sequence<index...>) {
  const u32* const low[] = {lanes.sources[index][0]...};
  const u32* const high[] = {lanes.sources[index][1]...};
  const unsigned count = lanes.count / 32 * 32;
#pragma GCC ivdep
  for (unsigned lane = 0; lane < count; ++lane)
    store(lanes, lane, Function{}(load<Sources>(low[index], high[index], lane)...));
}

template <typename Function, typename Result, typename... Sources>
constexpr Operation describe(std::string_view name, Result (Function::*)(Sources...) const,
                             Denormals denormals) {
  return {
      name,
      [](Lanes& lanes) { run<Function, Sources...>(lanes, std::index_sequence_for<Sources...>{}); },
      std::is_same_v<Result, bool> ? Type::None : type_of<Result>,
      has_flag<Result>,
      sizeof...(Sources),
      {type_of<Sources>...},
      denormals};
}

}  // namespace lanewise

template <typename Function>
constexpr Operation op(std::string_view name, Function, Denormals denormals = Denormals::ByMode) {
  return lanewise::describe(name, &Function::operator(), denormals);
}

// In a table that serves several types, the names lack the suffix that gives the type.
inline const Operation* find_in(std::span<const Operation> table, std::string_view name,
                                std::string_view suffix = "") {
  if (!name.ends_with(suffix)) return nullptr;
  name.remove_suffix(suffix.size());
  const auto found = std::ranges::find(table, name, &Operation::name);
  return found != table.end() ? &*found : nullptr;
}

}  // namespace indium::sim::amdgpu
