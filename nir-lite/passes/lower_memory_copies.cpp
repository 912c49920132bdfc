#include <algorithm>

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Each lane of a gang moves its own piece, and 32-bit lanes suit every target.
constexpr uint32_t widest_piece = 4;
constexpr uint64_t max_straight_pieces = 16;

void move_piece(Builder& b, const Value& copy, Value* offset, uint32_t size) {
  const Type type = Type::integer(size * 8);
  const Attributes access{.align = size, .is_volatile = copy.attributes.is_volatile};
  auto at_offset = [&](Value* base) {
    return offset->constant_bits() == 0U ? base : b.ptr_add(base, offset);
  };
  Value* piece = copy.operand(1);
  if (copy.is(Op::CopyMemory))
    piece = b.emit(Op::Load, type, {at_offset(piece)}, access);
  else if (piece->is(Op::Constant))
    piece = b.constant(type, piece->lane_bits(0) * 0x01010101);
  else if (size > 1)
    piece = b.binary_with(Op::Mul, b.resize(piece, type), 0x01010101);
  b.emit(Op::Store, void_type, {at_offset(copy.operand(0)), piece}, access);
}

void move_in_loop(Builder& b, const Value& copy, Value* end, uint32_t piece) {
  b.for_range(b.constant(i64, 0), end, b.constant(i64, piece),
              [&](Value* offset) { move_piece(b, copy, offset, piece); });
}

void move_known_size(Builder& b, const Value& copy, uint64_t size) {
  uint32_t piece = std::clamp(copy.attributes.align, 1U, widest_piece);
  uint64_t done = 0;
  if (size / piece > max_straight_pieces) {
    done = size - size % piece;
    move_in_loop(b, copy, b.constant(i64, done), piece);
  }
  for (; done < size; done += piece) {
    while (piece > size - done) piece /= 2;
    move_piece(b, copy, b.constant(i64, done), piece);
  }
}

}  // namespace

bool lower_memory_copies(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::CopyMemory) && !value->is(Op::FillMemory)) return nullptr;
    if (const std::optional<uint64_t> size = value->operand(2)->constant_bits())
      move_known_size(b, *value, *size);
    else
      move_in_loop(b, *value, value->operand(2), 1);
    return nothing(b);
  });
}

}  // namespace indium::nir
