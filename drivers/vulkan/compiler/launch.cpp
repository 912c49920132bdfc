// How a kernel learns its place and its arguments.
#include <algorithm>

#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/ir/reinterpret.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using builtins::Expr;

constexpr uint32_t word_size = sizeof(uint32_t);

uint64_t place_of(const Builder& b, size_t field) {
  return b.function().kernel->launch_block_size() + field;
}

Expr dispatch_field(Builder& b, size_t field, unsigned axis) {
  return Expr(b, b.load_launch(i64, place_of(b, field + axis * sizeof(uint64_t)))).as_unsigned();
}

Expr query(Builder& b, Op op, unsigned axis = 0) {
  return Expr(b, b.query(op, axis)).as_unsigned().to(i32);
}

// A work-item's ID and its group's size.
struct Place {
  std::vector<Expr> id;
  std::vector<Expr> size;

  Expr linear_id() const { return (id[2] * size[1] + id[1]) * size[0] + id[0]; }
};

// Vulkan ties sub-groups to no layout, so a kernel that has them goes by their IDs.
Expr place_in_row(Builder& b, const KernelCode& code) {
  if (!code.uses_sub_groups) return query(b, Op::LocalLinearId);
  return query(b, Op::SubGroupId) * code.lanes + query(b, Op::SubGroupLocalId);
}

Place place_in_group(Builder& b, Expr index, const KernelCode& code) {
  Place place;
  for (unsigned axis = 0; axis < code.group_size.size(); ++axis) {
    const Expr size = code.group_size[axis] != 0 ? index.like(code.group_size[axis])
                                                 : query(b, Op::EnqueuedLocalSize, axis);
    place.id.push_back(builtins::apply(Op::URem, {index, size}));
    place.size.push_back(code.skips_surplus
                             ? dispatch_field(b, offsetof(DispatchFields, group_size), axis).to(i32)
                             : size);
    index = index / size;
  }
  return place;
}

void return_if_surplus(Builder& b, const Place& place) {
  Expr is_real = place.id[0] < place.size[0];
  for (const unsigned axis : {1, 2}) is_real = is_real && place.id[axis] < place.size[axis];
  Block* rest = b.split();
  Block* exit = b.function().add_block();
  b.branch(is_real.value(), rest, exit);
  Builder(exit).ret();
}

Value* word_at(Function& kernel, uint64_t source, KernelCode& code) {
  const auto found = std::ranges::find(code.pushed_words, source);
  if (found != code.pushed_words.end()) return kernel.params()[found - code.pushed_words.begin()];
  code.pushed_words.push_back(static_cast<uint32_t>(source));
  return kernel.add_param(i32);
}

Value* read_pushed(Builder& b, uint64_t source, Type type, KernelCode& code) {
  const uint64_t first = source / word_size * word_size;
  std::vector<Value*> words;
  for (uint64_t at = first; at < source + type.size(); at += word_size)
    words.push_back(word_at(b.function(), at, code));
  const Piece all{b.compose(words), -static_cast<int64_t>(source - first)};
  return reinterpret(b, std::span(&all, 1), type);
}

Value* push_load(Builder& b, const Value& load, size_t most_words, KernelCode& code) {
  if (!load.is(Op::Load) || !load.attributes.invariant) return nullptr;
  const auto [base, offset] = split_constant_offset(load.operand(0));
  const uint64_t end = place_of(b, sizeof(DispatchFields));
  if (!base->is(Op::LaunchBlock) || offset > end - load.type.size()) return nullptr;
  size_t words = code.pushed_words.size();
  for (uint64_t at = offset / word_size * word_size; at < offset + load.type.size();
       at += word_size)
    if (std::ranges::count(code.pushed_words, at) == 0) ++words;
  return words <= most_words ? read_pushed(b, offset, load.type, code) : nullptr;
}

}  // namespace

bool flatten_groups(Function& kernel, KernelCode* code) {
  // Then the smaller groups at the end of an axis need no pipelines of their own.
  code->skips_surplus =
      code->group_size[0] == 0 && !code->uses_sub_groups &&
      !any_instruction(kernel, [](const Value& value) { return value.is(Convergent); });
  std::vector<Value*> queries;
  for (const Block* block : kernel.blocks())
    for (Value* value : *block)
      if (value->is(Query)) queries.push_back(value);

  Builder b(kernel.entry()->first());
  const Expr index = place_in_row(b, *code);
  const Place place = place_in_group(b, index, *code);
  const Expr linear_id = code->skips_surplus ? place.linear_id() : index;
  if (code->skips_surplus) return_if_surplus(b, place);
  for (Value* asked : queries) {
    const unsigned axis = asked->attributes.axis;
    b.move_before(asked);
    if (asked->is(Op::LocalId)) asked->replace_and_erase(place.id[axis].to(i64).value());
    if (asked->is(Op::LocalSize)) asked->replace_and_erase(place.size[axis].to(i64).value());
    if (asked->is(Op::LocalLinearId)) asked->replace_and_erase(linear_id.to(i64).value());
    if (!asked->is(Op::GroupId)) continue;
    Value* first = dispatch_field(b, offsetof(DispatchFields, first_group), axis).value();
    asked->replace_and_erase(b.add(first, b.query(Op::GroupId, axis)));
  }
  return true;
}

Value* push_address(Builder& b, size_t field, KernelCode& code) {
  return read_pushed(b, place_of(b, field), i64, code);
}

bool push_arguments(Function& kernel, const Target& target, KernelCode* code) {
  constexpr uint32_t kept_free = 2 * sizeof(uint64_t);  // For launch_block and scratch.
  // Programs read tables of bytes as vectors, and so does libclc.
  for (Global* variable : CallGraph().reach_of(kernel).globals)
    variable->align = std::max(variable->align, 16U);
  code->constants = gather_constants(kernel, [](Builder& b, Type pointer) {
    return b.load_launch(pointer, place_of(b, offsetof(DispatchFields, constants)));
  });
  remove_dead_code(kernel);
  rewrite(kernel, [&](Builder& b, Value* value) {
    return push_load(b, *value, (target.push_size - kept_free) / word_size, *code);
  });
  remove_dead_code(kernel);
  code->reads_launch_block = rewrite(kernel, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::LaunchBlock)) return nullptr;
    Value* address = push_address(b, offsetof(DispatchFields, launch_block), *code);
    return b.convert(Op::IntToPtr, address, value->type);
  });
  return true;
}

}  // namespace indium::vulkan
