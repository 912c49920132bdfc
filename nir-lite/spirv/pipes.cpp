// Pipes, as atomics on an abi::PipeHeader. No work-item ever waits for another, since that could
// be in its own gang or warp. So packets reach the other end whenever every reservation so far has
// been committed, which is at the latest when the kernel ends.
#include <cstddef>

#include "nir-lite/abi/pipe.hpp"
#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

using abi::PipeEnd;
using abi::PipeHeader;
using builtins::branch;
using builtins::Expr;

// A reservation has its first packet's number in the low half, and one more than its length in the
// high half. So neither form of CLK_NULL_RESERVE_ID is one: all zeros, or all ones.
constexpr uint64_t no_reservation = 0;

Expr length_of(Expr reservation) { return (reservation >> 32).to(i32).as_unsigned() - 1; }
Expr is_valid(Expr reservation) { return reservation != 0 && ~reservation != 0; }

class Pipe {
 public:
  Pipe(Body& body, Id pipe)
      : body_(body),
        b_(body.b),
        header_(body.value(pipe)),
        reads_(body.source.type_of(pipe).access == abi::Access::ReadOnly) {
    if (body.source.type_of(pipe).kind != spv::OpTypePipe) malformed("ID ", pipe, " is no pipe");
  }

  // Many work-items do this at once, so it takes no loop that they would all have to repeat.
  Expr move_one(std::span<const Id> packet) {
    const Expr one = number(1);
    const auto take = [&] {
      const Expr took = add(own(offsetof(PipeEnd, available)), -one) > 0;
      b_.if_then((!took).value(), [&] { add(own(offsetof(PipeEnd, available)), one); });
      return took;
    };
    const Expr seems_possible = load(own(offsetof(PipeEnd, available))) > 0;
    return status(branch(seems_possible, take, [&] { return seems_possible; }), [&] {
      copy(add(own(offsetof(PipeEnd, reserved)), one), packet);
      commit_packets(one);
    });
  }

  Expr move_reserved(Expr reservation, Expr index, std::span<const Id> packet) {
    index = index.to(i32).as_unsigned();
    return status(is_valid(reservation) && index < length_of(reservation),
                  [&] { copy(reservation.to(i32) + index, packet); });
  }

  Expr reserve(Expr count) {
    count = count.to(i32).as_unsigned();
    const auto suffices = [&](Expr available) { return available >= 0 && count <= available; };
    const Expr found = replace(own(offsetof(PipeEnd, available)), suffices,
                               [&](Expr available) { return available - count; });
    return branch(
        suffices(found),
        [&] {
          const Expr first = add(own(offsetof(PipeEnd, reserved)), count).as_unsigned();
          return first.to(i64) | (count + 1).to(i64) << 32;
        },
        [&] { return builtins::constant(b_, i64, no_reservation); });
  }

  void commit(Expr reservation) {
    b_.if_then(is_valid(reservation).value(), [&] { commit_packets(length_of(reservation)); });
  }

  Expr packets() {
    return max(load(field(offsetof(PipeHeader, readers) + offsetof(PipeEnd, available))), 0);
  }
  Expr max_packets() { return fixed(offsetof(PipeHeader, max_packets)); }

 private:
  static constexpr Attributes ordered{
      .align = sizeof(uint32_t), .order = Order::AcquireRelease, .scope = Scope::Device};

  Expr number(int value) { return builtins::constant(b_, i32, value); }

  Value* field(size_t offset) { return b_.ptr_offset(header_, offset); }
  Value* counter(bool of_readers, size_t offset) {
    return field((of_readers ? offsetof(PipeHeader, readers) : offsetof(PipeHeader, writers)) +
                 offset);
  }
  Value* own(size_t offset) { return counter(reads_, offset); }

  Expr fixed(size_t offset) { return {b_, b_.load(i32, field(offset))}; }
  Expr load(Value* counter) {
    return {b_, b_.emit(Op::AtomicLoad, i32, {counter},
                        {.align = ordered.align, .scope = ordered.scope})};
  }
  Expr add(Value* counter, Expr amount) {
    Attributes how = ordered;
    how.combine = Combine::Add;
    return {b_, b_.emit(Op::AtomicUpdate, i32, {counter, amount.value()}, how)};
  }

  // Returns the old value, which it has replaced if that `is_due`.
  Expr replace(Value* counter, const std::function<Expr(Expr)>& is_due,
               const std::function<Expr(Expr)>& replacement) {
    Block* loop = b_.function().add_block();
    Block* after = b_.function().add_block();
    b_.jump(loop);
    b_.move_to_end(loop);
    const Expr old = load(counter);
    const auto swap = [&] {
      return old.with(b_.emit(Op::AtomicCompareSwap, i32,
                              {counter, old.value(), replacement(old).value()}, ordered));
    };
    b_.branch((branch(is_due(old), swap, [&] { return old; }) == old).value(), after, loop);
    b_.move_to_end(after);
    return old;
  }

  void commit_packets(Expr count) {
    const Expr committed = (add(own(offsetof(PipeEnd, committed)), count) + count).as_signed();
    b_.if_then((committed == load(own(offsetof(PipeEnd, reserved)))).value(), [&] {
      const auto is_behind = [&](Expr handed_over) { return committed - handed_over > 0; };
      const Expr before =
          replace(own(offsetof(PipeEnd, handed_over)), is_behind, [&](Expr) { return committed; });
      add(counter(!reads_, offsetof(PipeEnd, available)), max(committed - before, 0));
    });
  }

  // `packet` is a pointer, a size and an alignment.
  void copy(Expr number, std::span<const Id> packet) {
    const uint64_t size = integer_constant(body_.source, packet[1]);
    const uint64_t align = integer_constant(body_.source, packet[2]) | size | abi::max_alignment;
    const Expr place = (number & fixed(offsetof(PipeHeader, ring_mask))).as_unsigned().to(i64);
    Value* in_ring = b_.ptr_add(field(sizeof(PipeHeader)), (place * size).value());
    Value* outside = body_.value(packet[0]);
    Value* copy =
        b_.emit(Op::CopyMemory, void_type,
                {reads_ ? outside : in_ring, reads_ ? in_ring : outside, b_.constant(i64, size)},
                {.align = 1U << std::countr_zero(align)});
    // A packet has no type here, so for all that the checks know any of it may be padding.
    if (body_.source.options.for_checks) copy->literals = {0, size};
  }

  Expr status(Expr is_possible, const std::function<void()>& action) {
    b_.if_then(is_possible.value(), action);
    return select(is_possible, number(0), -1);
  }

  Body& body_;
  Builder& b_;
  Value* header_;
  bool reads_;
};

bool is_sub_group(Body& body, Id scope) {
  return integer_constant(body.source, scope) == spv::ScopeSubgroup;
}

Expr is_first_in(Body& body, Id scope) {
  Builder& b = body.b;
  return Expr(b, b.query(is_sub_group(body, scope) ? Op::SubGroupLocalId : Op::LocalLinearId)) == 0;
}

Value* reserve_for_group(Body& body, const Instruction& in) {
  Builder& b = body.b;
  Pipe pipe(body, in[1]);
  const Expr count(b, body.value(in[2]));
  Value* own = branch(
                   is_first_in(body, in[0]), [&] { return pipe.reserve(count); },
                   [&] { return builtins::constant(b, i64, 0); })
                   .value();
  Value* first = is_sub_group(body, in[0])
                     ? shuffle_lanes(b, own, b.constant(i32, 0))
                     : b.emit(Op::WorkGroupBroadcast, i64, {own, b.constant(i64, 0)});
  b.emit(Op::Fence, void_type, {}, {.order = Order::Acquire, .scope = Scope::Device});
  return first;
}

Value* commit_for_group(Body& body, const Instruction& in) {
  Builder& b = body.b;
  Pipe pipe(body, in[1]);
  const Expr reservation(b, body.value(in[2]));
  b.emit(Op::Fence, void_type, {}, {.order = Order::Release, .scope = Scope::Device});
  b.emit(Op::Barrier, void_type, {},
         {.scope = is_sub_group(body, in[0]) ? Scope::SubGroup : Scope::WorkGroup});
  b.if_then(is_first_in(body, in[0]).value(), [&] { pipe.commit(reservation); });
  return nothing(b);
}

}  // namespace

Value* read_pipe(Body& body, const Instruction& in) {
  const auto operand = [&](size_t index) { return Expr(body.b, body.value(in[index])); };
  const auto packet_at = [&](size_t at) { return std::array{in[at], in[at + 1], in[at + 2]}; };
  switch (in.opcode) {
    case spv::OpReadPipe:
    case spv::OpWritePipe: return Pipe(body, in[0]).move_one(packet_at(1)).value();
    case spv::OpReservedReadPipe:
    case spv::OpReservedWritePipe:
      return Pipe(body, in[0]).move_reserved(operand(1), operand(2), packet_at(3)).value();
    case spv::OpReserveReadPipePackets:
    case spv::OpReserveWritePipePackets: return Pipe(body, in[0]).reserve(operand(1)).value();
    case spv::OpCommitReadPipe:
    case spv::OpCommitWritePipe: Pipe(body, in[0]).commit(operand(1)); return nothing(body.b);
    case spv::OpIsValidReserveId: return is_valid(operand(0)).value();
    case spv::OpGetNumPipePackets: return Pipe(body, in[0]).packets().value();
    case spv::OpGetMaxPipePackets: return Pipe(body, in[0]).max_packets().value();
    case spv::OpGroupReserveReadPipePackets:
    case spv::OpGroupReserveWritePipePackets: return reserve_for_group(body, in);
    case spv::OpGroupCommitReadPipe:
    case spv::OpGroupCommitWritePipe: return commit_for_group(body, in);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
