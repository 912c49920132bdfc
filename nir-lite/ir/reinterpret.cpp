#include "nir-lite/ir/reinterpret.hpp"

#include <algorithm>

namespace indium::nir {
namespace {

// Between types of one size.
Value* cast(Builder& b, Value* value, Type type) {
  if (value->type == type) return value;
  if (value->type.is_pointer()) value = b.convert(Op::PtrToInt, value, i64);
  if (!type.is_pointer()) return b.bitcast(value, type);
  return b.convert(Op::IntToPtr, b.bitcast(value, type.as_int()), type);
}

// Shifts rather than shuffles of bytes, because they stay within a work-item's lane.
Value* scalar_at(Builder& b, std::span<const Piece> pieces, Type type, int64_t begin) {
  const int64_t end = begin + type.size();
  Value* bits = nullptr;
  for (const auto& [value, offset] : pieces) {
    const int64_t size = value->type.element_size();
    for (int64_t lane = std::max<int64_t>(begin - offset, 0) / size;
         lane < value->type.lanes && offset + lane * size < end; ++lane) {
      Value* part = b.extract(value, lane);
      const int64_t shift = 8 * (offset + lane * size - begin);
      if (shift == 0 && size == type.size()) return cast(b, part, type);
      part = cast(b, part, part->type.as_int());
      if (shift < 0) part = b.binary_with(Op::LShr, part, -shift);
      part = b.resize(part, type.as_int());
      if (shift > 0) part = b.binary_with(Op::Shl, part, shift);
      bits = bits != nullptr ? b.binary(Op::Or, bits, part) : part;
    }
  }
  return bits != nullptr ? cast(b, bits, type) : b.undef(type);
}

}  // namespace

Value* reinterpret(Builder& b, std::span<const Piece> pieces, Type type) {
  if (pieces.size() == 1 && pieces[0].offset == 0 && pieces[0].value->type.size() == type.size())
    return cast(b, pieces[0].value, type);
  std::vector<Value*> lanes;
  for (int64_t lane = 0; lane < type.lanes; ++lane)
    lanes.push_back(scalar_at(b, pieces, type.element(), lane * type.element_size()));
  return b.compose(lanes);
}

}  // namespace indium::nir
