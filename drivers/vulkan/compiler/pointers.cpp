// In a register, a global pointer is the device's address, a local one an offset in local memory,
// and a private one an offset in an array. The integer that a program sees, in memory or through a
// cast, is that plus a bias. So null is 0 in every space, and no two objects share an address.
//
//   %a = alloca size=8                    %array = alloca size=16
//   %b = alloca size=8               =>   %p = select i64 %c, 0, 8
//   %p = select private* %c, %a, %b       %x = load i32 (%array + %p)
//   %x = load i32 %p
#include <algorithm>
#include <map>

#include "drivers/vulkan/compiler/passes.hpp"
#include "drivers/vulkan/compiler/retype.hpp"
#include "nir-lite/analysis/webs.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;

bool is_private(const Value& value) {
  return value.type.is_pointer() && value.type.space == Space::Private;
}

// Pointers travel through memory as integers.
Value* access_as_integer(Builder& b, Value* access) {
  if (!access->is(Accesses)) return nullptr;
  const auto data = access->operands().subspan(1);
  const auto is_pointer = [](const Value* value) { return value->type.is_pointer(); };
  if (!access->type.is_pointer() && std::ranges::none_of(data, is_pointer)) return nullptr;
  std::vector<Value*> operands = {access->operand(0)};
  for (Value* value : data) operands.push_back(b.convert(Op::PtrToInt, value, i64));
  if (access->type.is_void()) return b.emit(access->op, void_type, operands, access->attributes);
  Value* bits = b.emit(access->op, access->type.as_int(), operands, access->attributes);
  return b.convert(Op::IntToPtr, bits, access->type);
}

class Lowering {
 public:
  Lowering(Function& kernel, const Target& target) : kernel_(kernel), target_(target) {}

  bool run() {
    rewrite(kernel_, access_as_integer);
    std::vector<Value*> instructions;
    for (const Block* block : kernel_.blocks())
      for (Value* value : *block) instructions.push_back(value);
    find_webs(instructions);
    lay_out_arrays(instructions);
    // The pointers keep their types until all have been converted, since those tell their bias.
    std::vector<Value*> accesses;
    for (Value* value : instructions) {
      if (value->is(Accesses))
        accesses.push_back(value);
      else
        convert(value);
    }
    std::vector<std::pair<Type, Array*>> roots;
    for (Value* access : accesses) {
      const Value& pointer = *access->operand(0);
      roots.emplace_back(pointer.type, is_private(pointer) ? &array_of(pointer) : nullptr);
      rebase_constant(access, 0, bias_of(pointer));
    }
    const bool changed = retype_as_integers(kernel_, &Type::is_pointer);
    for (size_t index = 0; index < accesses.size(); ++index)
      point(accesses[index], roots[index].first, roots[index].second);
    return changed;
  }

 private:
  // The allocas whose pointers may meet.
  struct Array {
    uint64_t size = 0;
    uint64_t bias = 0;
    Value* alloca = nullptr;
  };

  // Where an integer becomes a private pointer, it may be any whose address was taken.
  void find_webs(std::span<Value* const> instructions) {
    const auto is_conjured = [](const Value* value) {
      return is_private(*value) && (value->is(Op::IntToPtr) || value->is(Op::SpaceCast));
    };
    const auto conjured = std::ranges::find_if(instructions, is_conjured);
    for (const Value* value : instructions) {
      if (is_conjured(value)) webs_.unite(value, *conjured);
      const bool takes_address = value->is(Op::PtrToInt) || value->is(Op::SpaceCast);
      for (const Value* operand : value->operands()) {
        if (!is_private(*operand) || operand->block() == nullptr) continue;
        if (takes_address && conjured != instructions.end())
          webs_.unite(operand, *conjured);
        else if (is_private(*value))
          webs_.unite(value, operand);
      }
    }
  }

  void lay_out_arrays(std::span<Value* const> instructions) {
    for (const Value* value : instructions) {
      if (!value->is(Op::Alloca)) continue;
      Array& array = array_of(*value);
      // Two objects must not share a word, which is the least that an access touches.
      offsets_[value] = util::align_up(array.size, std::max(value->attributes.align, i32.size()));
      array.size = offsets_[value] + std::max<uint64_t>(value->attributes.size, 1);
    }
    uint64_t end = 0;
    for (auto& [leader, array] : arrays_) {
      array.bias = util::align_up(end + 1, abi::max_alignment);
      end = array.bias + array.size;
    }
  }

  Array& array_of(const Value& pointer) { return arrays_[webs_.leader(&pointer)->id()]; }

  uint64_t bias_of(const Value& pointer) {
    if (pointer.type.space == Space::Local) return abi::max_alignment;
    return is_private(pointer) ? array_of(pointer).bias : -target_.address_bias();
  }

  // A constant is the integer that the program sees.
  void rebase_constant(Value* user, size_t index, uint64_t bias) {
    const Value& operand = *user->operand(index);
    if (!operand.is(Op::Constant) || !operand.type.is_pointer()) return;
    std::vector<uint64_t> lanes = operand.literals;
    for (uint64_t& lane : lanes) lane -= bias;
    user->set_operand(index, kernel_.constant_lanes(operand.type.as_int(), std::move(lanes)));
  }

  void become_sum(Value* value, Value* term, uint64_t constant) {
    value->op = Op::Add;
    value->attributes = {};
    value->set_operands(std::array{term, kernel_.constant(value->type.as_int(), constant)});
  }

  void convert(Value* value) {
    const auto operand_bias = [&](size_t index) {
      const Value& operand = *value->operand(index);
      return operand.type.is_pointer() && operand.block() != nullptr ? bias_of(operand) : 0;
    };
    const uint64_t bias = value->type.is_pointer() ? bias_of(*value) : 0;
    if (value->is(Op::Alloca) || value->is(Op::LocalMemory))
      return become_sum(value, kernel_.constant(i64, 0), offsets_[value]);
    if (value->is(Op::PtrToInt) || value->is(Op::IntToPtr) || value->is(Op::SpaceCast))
      return become_sum(value, value->operand(0), operand_bias(0) - bias);
    if (value->is(Op::PtrAdd)) value->op = Op::Add;
    for (size_t index = 0; index < value->operands().size(); ++index) {
      if (value->type.is_pointer()) rebase_constant(value, index, bias);
      if (!value->is(Compares) || operand_bias(index) == 0) continue;
      Value* pointer = value->operand(index);
      const Type bits = pointer->type.as_int();
      value->set_operand(
          index, Builder(value).emit(Op::Add, bits,
                                     {pointer, kernel_.constant(bits, operand_bias(index))}));
    }
  }

  void point(Value* access, Type pointer, Array* array) {
    Builder b(access);
    Value* offset = access->operand(0);
    if (array != nullptr && array->alloca == nullptr)
      array->alloca = b.alloca_bytes(util::align_up(std::max<uint64_t>(array->size, 1), i32.size()),
                                     i32.size());
    if (array != nullptr) return access->set_operand(0, b.ptr_add(array->alloca, offset));
    if (pointer.space == Space::Local)
      return access->set_operand(0, b.ptr_add(b.emit(Op::LocalMemory, pointer), offset));
    access->set_operand(0, b.convert(Op::IntToPtr, offset, pointer));
  }

  Function& kernel_;
  const Target& target_;
  Webs webs_;
  std::map<uint32_t, Array> arrays_;  // By the ID of their web's leader.
  ValueTable<uint64_t> offsets_;      // Of the allocas, in their arrays.
};

}  // namespace

bool lower_pointers(Function& kernel, const Target& target) {
  // Vulkan has no such hint.
  const bool dropped = rewrite(kernel, [](Builder& b, Value* value) {
    return value->is(Op::Prefetch) ? nothing(b) : nullptr;
  });
  return Lowering(kernel, target).run() || dropped;
}

}  // namespace indium::vulkan
