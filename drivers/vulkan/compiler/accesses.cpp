// Cuts accesses into the pieces that each kind of memory has.
#include <algorithm>
#include <bit>

#include "drivers/vulkan/compiler/address.hpp"
#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/alignment.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/ir/reinterpret.hpp"
#include "util/text.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using builtins::Expr;

constexpr uint32_t word_size = 4;
constexpr uint32_t widest_piece = 16;

class Splitter {
 public:
  Splitter(Builder& b, const Value& access, const Target& target)
      : b_(b),
        access_(access),
        address_(b, access.operand(0)),
        space_(address_.type.space),
        has_only_words_(space_ == Space::Private ||
                        (space_ == Space::Local && !target.typed_local)) {}

  Value* load() {
    std::vector<Piece> pieces;
    for_each_piece([&](uint32_t offset, Type type) {
      pieces.push_back({load_piece(offset, type), offset});
    });
    // Whole pieces of one type are joined first, which keeps them clear of shifts.
    const auto is_alike = [&](const Piece& piece) {
      return piece.value->type == pieces[0].value->type;
    };
    if (std::ranges::all_of(pieces, is_alike)) {
      std::vector<Value*> parts;
      for (const Piece& piece : pieces) parts.push_back(piece.value);
      pieces = {{b_.compose(parts), 0}};
    }
    return reinterpret(b_, pieces, access_.type);
  }

  Value* store() {
    Value* whole = access_.operand(1);
    for_each_piece([&](uint32_t offset, Type type) {
      if (whole->type.size() % type.element_size() == 0)
        whole = b_.bitcast(whole, type.with_lanes(whole->type.size() / type.element_size()));
      const Piece source{whole, -int64_t{offset}};
      store_piece(offset, reinterpret(b_, std::span(&source, 1), type));
    });
    return nothing(b_);
  }

  Value* atomic() {
    const Type type = access_.is(Op::AtomicStore) ? access_.operand(1)->type : access_.type;
    if (space_ == Space::Private || type.bits < 32 || (has_only_words_ && type.bits > 32))
      throw Error(util::concat("the device has no ", unsigned{type.bits},
                               "-bit atomics in this kind of memory"));
    if (type.is_int()) return nullptr;
    std::vector<Value*> operands = {access_.operand(0)};
    for (Value* data : access_.operands().subspan(1))
      operands.push_back(b_.bitcast(data, type.as_int()));
    if (access_.type.is_void()) return b_.emit(access_.op, void_type, operands, access_.attributes);
    return b_.bitcast(b_.emit(access_.op, type.as_int(), operands, access_.attributes), type);
  }

 private:
  uint32_t alignment_at(uint32_t offset) const {
    return 1U << std::countr_zero(std::max(access_.attributes.align, 1U) | offset);
  }

  // Global memory has vectors at their element's alignment, and typed local memory at their own.
  Type piece_at(uint32_t offset, uint32_t left) const {
    const uint32_t aligned = std::min({alignment_at(offset), std::bit_floor(left), widest_piece});
    if (aligned < word_size || has_only_words_)
      return Type::integer(8 * std::min(aligned, word_size));
    if (space_ == Space::Local)
      return aligned == widest_piece ? i32.with_lanes(4) : Type::integer(8 * aligned);
    // Otherwise NVIDIA's compiler may fetch the halves of a 32-byte sector far apart, each with the
    // other.
    if (aligned == widest_piece && left >= 2 * widest_piece) return i64.with_lanes(4);
    const Type unit = aligned >= 8 && accessed_type(&access_).bits == 64 ? i64 : i32;
    return unit.with_lanes(std::min(left, widest_piece) / unit.size());
  }

  void for_each_piece(const std::function<void(uint32_t, Type)>& visit) const {
    const uint32_t size = accessed_type(&access_).size();
    for (uint32_t offset = 0; offset < size;) {
      const Type type = piece_at(offset, size - offset);
      visit(offset, type);
      offset += type.size();
    }
  }

  Attributes attributes_at(uint32_t offset) const {
    Attributes how = access_.attributes;
    how.align = has_only_words_ ? word_size : alignment_at(offset);
    return how;
  }

  // The word that a narrower piece is in, and the number of its lowest bit there.
  struct Field {
    Value* word;
    Expr shift;
  };
  Field field_at(uint32_t offset) const {
    const Expr place = address_.offset + offset;
    return {address_.at(place & ~uint64_t{word_size - 1}), (place.to(i32) & (word_size - 1)) << 3};
  }

  Value* load_piece(uint32_t offset, Type type) {
    if (!has_only_words_ || type == i32)
      return b_.emit(Op::Load, type, {address_.at(address_.offset + offset)},
                     attributes_at(offset));
    const auto [word, shift] = field_at(offset);
    return (shift.with(b_.emit(Op::Load, i32, {word}, attributes_at(offset))) >> shift)
        .to(type)
        .value();
  }

  void store_piece(uint32_t offset, Value* piece) {
    const Attributes how = attributes_at(offset);
    if (!has_only_words_ || piece->type == i32) {
      b_.emit(Op::Store, void_type, {address_.at(address_.offset + offset), piece}, how);
      return;
    }
    const auto [word, shift] = field_at(offset);
    const Expr others = ~(shift.like(truncate_bits(~uint64_t{0}, piece->type.bits)) << shift);
    const Expr bits = shift.with(piece).to(i32) << shift;
    if (space_ == Space::Private) {
      const Expr old = shift.with(b_.emit(Op::Load, i32, {word}, how));
      b_.emit(Op::Store, void_type, {word, ((old & others) | bits).value()}, how);
      return;
    }
    // Other work-items may be writing the rest of the word.
    for (const auto& [combine, operand] : {std::pair{Combine::And, others}, {Combine::Or, bits}})
      b_.emit(Op::AtomicUpdate, i32, {word, operand.value()},
              {.align = word_size, .combine = combine, .scope = Scope::WorkGroup});
  }

  Builder& b_;
  const Value& access_;
  const Address address_;
  const Space space_;
  const bool has_only_words_;
};

}  // namespace

bool split_accesses(Function& kernel, const Target& target) {
  const TrailingZeros zeros(kernel, std::countr_zero(word_size));
  return rewrite(kernel, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Accesses)) return nullptr;
    if (const Value& pointer = *value->operand(0); pointer.is(Op::PtrAdd)) {
      const uint32_t proven = 1U << zeros.of(pointer.operand(1));
      uint32_t& align = value->attributes.align;
      // Programs point into packed structures, and an index of words would lose the low bits.
      if (pointer.type.space == Space::Private) align = proven;
      // Each byte of a packed structure would otherwise take two atomics to store.
      if (pointer.operand(0)->is(Op::LocalMemory) && !target.typed_local)
        align = std::max(align, proven);
    }
    Splitter splitter(b, *value, target);
    if (value->is(AtomicAccess)) return splitter.atomic();
    return value->is(Op::Load) ? splitter.load() : splitter.store();
  });
}

}  // namespace indium::vulkan
