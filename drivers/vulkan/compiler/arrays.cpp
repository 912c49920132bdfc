// Local and private memory, which Vulkan has only as arrays.
#include <algorithm>
#include <bit>
#include <map>

#include "drivers/vulkan/compiler/address.hpp"
#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using builtins::Expr;

// Divides offsets term by term, so that the device's compiler sees the constant among them, and the
// parts that a loop does not change:
//
//   (%base + (%i << 2) + 16) / 4    =>    %base / 4 + %i + 4
class Indices {
 public:
  explicit Indices(Function& kernel) : kernel_(kernel) {}

  // The low 32 bits of `offset >> shift`, for an offset that loses nothing by that.
  Value* of(Value* offset, unsigned shift) {
    if (offset->is(Op::Constant) || offset->is(Op::Undef))
      return kernel_.constant(i32, truncate_bits(offset->constant_bits().value_or(0) >> shift, 32));
    Value*& known = known_[{offset, shift}];
    if (known == nullptr) known = divide(offset, shift);
    return known;
  }

 private:
  Value* divide(Value* offset, unsigned shift) {
    Builder b(offset->is(Op::Param) ? kernel_.entry()->first()
              : offset->is(Op::Phi) ? offset->block()->first_non_phi()
                                    : offset->next());
    const std::optional<uint64_t> right =
        offset->operands().size() == 2 ? offset->operand(1)->constant_bits() : std::nullopt;
    if (right && (offset->is(Op::Mul) || (offset->is(Op::Shl) && *right < 64))) {
      const uint64_t factor = offset->is(Op::Mul) ? *right : uint64_t{1} << *right;
      const unsigned taken = std::min<unsigned>(std::countr_zero(factor), shift);
      Value* rest = of(offset->operand(0), shift - taken);
      return factor >> taken == 1 ? rest : b.binary_with(Op::Mul, rest, factor >> taken);
    }
    const auto divides = [&](const Value* term) {
      return truncate_bits(possible_bits(*term), shift) == 0;
    };
    if ((offset->is(Op::Add) || offset->is(Op::Sub) || (offset->is(Op::Mul) && shift == 0)) &&
        std::ranges::any_of(offset->operands(), divides)) {
      Value* first = of(offset->operand(0), shift);
      return b.binary(offset->op, first, of(offset->operand(1), shift));
    }
    if ((offset->is(Op::SExt) || offset->is(Op::ZExt)) && offset->operand(0)->type == i32 &&
        shift == 0)
      return offset->operand(0);
    return b.resize(shift != 0 ? b.binary_with(Op::AShr, offset, shift) : offset, i32);
  }

  Function& kernel_;
  std::map<std::pair<const Value*, unsigned>, Value*> known_;
};

Type moved_type(const Value& access) {
  return access.type.is_void() ? access.operand(1)->type : access.type;
}

Expr items_in_group(Builder& b) {
  const auto size = [&](unsigned axis) { return Expr(b, b.query(Op::EnqueuedLocalSize, axis)); };
  return size(0) * size(1) * size(2);
}

// The address of the work-item's first word.
Expr scratch_start(Builder& b, const Target& target, KernelCode& code) {
  const auto query = [&](Op op, unsigned axis = 0) { return Expr(b, b.query(op, axis)); };
  Expr group = query(Op::GroupId, 2);
  for (const unsigned axis : {1, 0})
    group = group * query(Op::GroupCount, axis) + query(Op::GroupId, axis);
  const Expr all =
      group.with(push_address(b, offsetof(DispatchFields, scratch), code)) + target.address_bias();
  return all + group * items_in_group(b) * code.scratch_size +
         query(Op::LocalLinearId) * i32.size();
}

}  // namespace

bool spill_arrays(Function& kernel, const Target& target, KernelCode* code) {
  constexpr uint64_t most_bytes = 16 << 20;
  std::vector<Value*> arrays = allocas_of(kernel);
  std::ranges::stable_sort(arrays, {}, [](const Value* array) { return array->attributes.size; });
  std::map<const Value*, uint64_t> spilled;  // With their offsets.
  for (const Value* array : arrays) {
    code->private_size += std::min(array->attributes.size, most_bytes);
    if (code->private_size <= target.private_size) continue;
    spilled[array] = code->scratch_size;
    code->scratch_size += array->attributes.size;
  }
  if (code->private_size >= most_bytes)
    throw Error("the kernel has 16 MiB of private memory or more");
  if (spilled.empty()) return false;

  Builder entry(kernel.entry()->first());
  Value* start = scratch_start(entry, target, *code).value();
  Value* items = items_in_group(entry).value();
  rewrite(kernel, [&](Builder& b, Value* access) -> Value* {
    if (!access->is(Accesses) || access->operand(0)->type.space != Space::Private) return nullptr;
    const Address address(b, access->operand(0));
    const auto found = spilled.find(address.array);
    if (found == spilled.end()) return nullptr;
    Value* place = b.add(start, b.mul((address.offset + found->second).value(), items));
    access->set_operand(0, b.convert(Op::IntToPtr, place, Type::pointer(Space::Global)));
    access->attributes.object = 0;
    return access;
  });
  remove_dead_code(kernel);
  return true;
}

// In this order, a long chain of sums is divided from its start, and the recursion stays shallow.
bool index_arrays(Function& kernel) {
  Indices indices(kernel);
  bool changed = false;
  for (const Block* block : reverse_postorder(kernel)) {
    for (Value* access : *block) {
      if (!access->is(Accesses)) continue;
      Builder b(access);
      Address address(b, access->operand(0));
      if (address.array != nullptr) {
        const uint32_t size = moved_type(*access).size();
        Value* index = indices.of(address.offset.value(), std::countr_zero(size));
        address.offset =
            address.offset.with(b.binary_with(Op::Mul, b.resize(index, i64, true), size));
        if (address.array->is(Op::LocalMemory))
          address.array = b.emit(Op::LocalMemory, address.type);
      }
      access->set_operand(0, address.at(address.offset));
      changed = true;
    }
  }
  remove_dead_code(kernel);
  return changed;
}

}  // namespace indium::vulkan
