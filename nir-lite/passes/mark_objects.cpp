#include <algorithm>
#include <unordered_map>
#include <utility>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/memory_passes.hpp"

namespace indium::nir {
namespace {

constexpr uint32_t unknown = 0;

// Arguments are numbered first, then the module's variables, then allocas. Allocas of different
// functions may share a number, which only makes them seem to overlap.
class ObjectFinder {
 public:
  ObjectFinder(const Function& function, const abi::KernelInfo& kernel, bool disjoint_arguments)
      : kernel_(kernel), disjoint_arguments_(disjoint_arguments) {
    for (const auto& global : function.module().globals)
      variables_.emplace(global.get(), first_alloca_++);

    // A pointer goes from no object to one, and from one to unknown, so this ends.
    const std::vector<Block*> order = reverse_postorder(function);
    for (bool changed = true; changed;) {
      changed = false;
      for (const Block* block : order) {
        for (Value* value : *block) {
          if (!value->type.is_pointer()) continue;
          const std::optional<uint32_t> object = compute(value);
          changed |= std::exchange(objects_[value], object) != object;
        }
      }
    }
  }

  // Nothing, while no path to the pointer has been seen.
  std::optional<uint32_t> object_of(const Value* pointer) const {
    if (pointer->block() != nullptr) return objects_[pointer];
    if (pointer->is(Op::Undef)) return std::nullopt;
    const bool is_local = pointer->is(Op::GlobalAddress) && pointer->type.space == Space::Local;
    return is_local ? variables_.at(pointer->global) : unknown;
  }

 private:
  uint32_t argument_read_by(const Value* load, abi::ArgKind kind) const {
    if (!load->is(Op::Load)) return unknown;
    const OffsetPointer place = split_constant_offset(load->operand(0));
    const auto found = std::ranges::find(kernel_.args, place.offset, &abi::KernelArg::offset);
    if (!place.base->is(Op::LaunchBlock) || found == kernel_.args.end() || found->kind != kind)
      return unknown;
    return 1 + (found - kernel_.args.begin());
  }

  std::optional<uint32_t> compute(const Value* pointer) const {
    switch (pointer->op) {
      case Op::Alloca: return first_alloca_ + pointer->id();
      case Op::Load:
        return disjoint_arguments_ ? argument_read_by(pointer, abi::ArgKind::GlobalPointer)
                                   : unknown;
      case Op::PtrAdd:
        if (pointer->operand(0)->is(Op::LocalMemory))
          return argument_read_by(pointer->operand(1), abi::ArgKind::LocalPointer);
        [[fallthrough]];
      case Op::SpaceCast: return object_of(pointer->operand(0));
      case Op::Phi: return common_object(pointer->operands());
      case Op::Select: return common_object(pointer->operands().subspan(1));
      default: return unknown;
    }
  }

  std::optional<uint32_t> common_object(std::span<Value* const> pointers) const {
    std::optional<uint32_t> common;
    for (const Value* pointer : pointers)
      if (const std::optional<uint32_t> object = object_of(pointer))
        common = common.value_or(*object) == *object ? *object : unknown;
    return common;
  }

  const abi::KernelInfo& kernel_;
  const bool disjoint_arguments_;
  std::unordered_map<const Global*, uint32_t> variables_;
  uint32_t first_alloca_ = 1 + kernel_.args.size();
  ValueTable<std::optional<uint32_t>> objects_;
};

}  // namespace

bool mark_objects(Function& function, const abi::KernelInfo& kernel, bool disjoint_arguments) {
  const ObjectFinder finder(function, kernel, disjoint_arguments);
  return rewrite(function, [&](Builder&, Value* access) -> Value* {
    if (!is_plain_access(access)) return nullptr;
    const uint32_t object = finder.object_of(access->operand(0)).value_or(unknown);
    if (object == unknown || object == access->attributes.object) return nullptr;
    access->attributes.object = object;
    return access;
  });
}

}  // namespace indium::nir
