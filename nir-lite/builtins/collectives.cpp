// Work-group collectives in terms of sub-group ones, local memory and barriers.
//
// Work-items write the first half of the scratch memory, and one of them turns that into the second
// half between two barriers. So a collective may start while others still read the last one's
// result.
#include <algorithm>
#include <bit>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace builtins {
namespace {

constexpr uint64_t slot_size = 8;
// Sub-groups that are combined in one round.
constexpr uint64_t round_slots = 64;
// The second half has what precedes each sub-group, and then the total.
constexpr uint64_t prefixes_offset = round_slots * slot_size;
constexpr uint64_t total_offset = 2 * round_slots * slot_size;
static_assert(total_offset + slot_size <= collective_local_size);

Expr query(Builder& builder, Op op, unsigned axis = 0) {
  return Expr(builder, builder.query(op, axis)).as_unsigned();
}

Expr group_size(Builder& builder) {
  return query(builder, Op::LocalSize, 0) * query(builder, Op::LocalSize, 1) *
         query(builder, Op::LocalSize, 2);
}

void barrier(Builder& builder) {
  builder.emit(Op::Barrier, void_type, {},
               {.order = Order::AcquireRelease, .scope = Scope::WorkGroup});
}

// Each sub-group gives its total, and gets that of the sub-groups before it or of them all.
class SubGroupTotals {
 public:
  SubGroupTotals(Builder& builder, Value* scratch, Combine how, Type type)
      : builder_(builder), scratch_(scratch), how_(how), identity_(builder.identity(how, type)) {}

  Value* exchange(Value* own_total, bool wants_all) {
    const Expr width = query(builder_, Op::MaxSubGroupSize);
    const Expr count = (group_size(builder_) + width - 1) / width;
    const Type type = identity_->type;
    Value* before = builder_.alloca_bytes(slot_size, slot_size);
    builder_.store(before, identity_);
    builder_.for_range(
        count.like(0).value(), count.value(), count.like(round_slots).value(), [&](Value* first) {
          const Expr index = query(builder_, Op::SubGroupId) - count.with(first);
          const Expr takes_part = index < round_slots;
          builder_.if_then((takes_part && query(builder_, Op::SubGroupLocalId) == 0).value(),
                           [&] { builder_.store(slot(0, index), own_total); });
          barrier(builder_);
          builder_.if_then((query(builder_, Op::LocalLinearId) == 0).value(),
                           [&] { scan_round(count.with(first), count); });
          barrier(builder_);
          if (wants_all) return;
          builder_.if_then(takes_part.value(), [&] {
            builder_.store(before, builder_.load(type, slot(prefixes_offset, index)));
          });
        });
    return builder_.load(type, wants_all ? total() : before);
  }

 private:
  Value* slot(uint64_t offset, Expr index) {
    return builder_.ptr_add(scratch_, (index * slot_size + offset).value());
  }
  Value* total() { return builder_.ptr_offset(scratch_, total_offset); }

  void scan_round(Expr first, Expr count) {
    const Type type = identity_->type;
    Value* running = builder_.alloca_bytes(slot_size, slot_size);
    builder_.store(running,
                   builder_.select((first == 0).value(), identity_, builder_.load(type, total())));
    builder_.for_range(count.like(0).value(), min(count - first, round_slots).value(),
                       count.like(1).value(), [&](Value* index) {
                         Value* sum = builder_.load(type, running);
                         Value* next = builder_.load(type, slot(0, count.with(index)));
                         builder_.store(slot(prefixes_offset, count.with(index)), sum);
                         builder_.store(running, builder_.combine(how_, sum, next));
                       });
    builder_.store(total(), builder_.load(type, running));
  }

  Builder& builder_;
  Value* scratch_;
  Combine how_;
  Value* identity_;
};

Expr reduce(Expr value, Value* scratch, Combine how, Scan scan) {
  Builder& builder = value.builder();
  if (value.type().is_vector()) {
    std::vector<Expr> lanes;
    for (unsigned lane = 0; lane < value.type().lanes; ++lane)
      lanes.push_back(reduce(value[lane], scratch, how, scan));
    return compose(lanes);
  }
  if (value.type().is_bool()) return (reduce(value.to(i32), scratch, how, scan) & 1) != 0;
  if (value.type() == f16) return reduce(value.to(f32), scratch, how, scan).to(f16);
  const auto in_sub_group = [&](Scan part) {
    return apply(Op::SubGroupReduce, {value}, {.combine = how, .scan = part}).value();
  };
  Value* others = SubGroupTotals(builder, scratch, how, value.type())
                      .exchange(in_sub_group(Scan::Reduce), scan == Scan::Reduce);
  return value.with(scan == Scan::Reduce ? others
                                         : builder.combine(how, others, in_sub_group(scan)));
}

Expr broadcast(Expr value, Expr source, Value* scratch) {
  if (value.type().is_bool()) return broadcast(value.to(i8), source, scratch) != 0;
  Builder& builder = value.builder();
  builder.if_then((query(builder, Op::LocalLinearId) == source).value(),
                  [&] { builder.store(scratch, value.value()); });
  barrier(builder);
  Value* result = builder.load(value.type(), scratch);
  barrier(builder);
  return value.with(result);
}

// Neighbouring work-items copy neighbouring elements.
void copy(Builder& builder, const Value& instruction) {
  const uint64_t size = instruction.attributes.element_size;
  const unsigned word = 1U << std::countr_zero(size | 4);
  const Type type = Type::integer(8 * word).with_lanes(size / word);
  builder.for_range(builder.query(Op::LocalLinearId), instruction.operand(2),
                    group_size(builder).value(), [&](Value* index) {
                      const auto element = [&](size_t side) {
                        const Expr stride(builder, instruction.operand(3 + side));
                        return builder.ptr_add(instruction.operand(side),
                                               (stride.with(index) * (stride * size)).value());
                      };
                      Value* data = builder.load(type, element(1));
                      builder.store(element(0), data);
                    });
}

}  // namespace
}  // namespace builtins

bool lower_work_group_collectives(Function& kernel) {
  Global* memory = nullptr;
  const auto scratch = [&] {
    if (memory == nullptr)
      memory = kernel.module().add_global({.name = "collectives",
                                           .space = Space::Local,
                                           .size = collective_local_size,
                                           .align = builtins::slot_size,
                                           .offset = 0});
    return kernel.address_of(memory);
  };
  return rewrite(kernel, [&](Builder& builder, Value* value) -> Value* {
    const auto operand = [&](size_t index) {
      return builtins::Expr(builder, value->operand(index));
    };
    const Attributes& how = value->attributes;
    switch (value->op) {
      case Op::WorkGroupReduce:
        return builtins::reduce(operand(0), scratch(), how.combine, how.scan).value();
      case Op::WorkGroupBroadcast:
        return builtins::broadcast(operand(0), operand(1), scratch()).value();
      case Op::WorkGroupCopy: builtins::copy(builder, *value); return nothing(builder);
      default: return nullptr;
    }
  });
}

}  // namespace indium::nir
