#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

Value* place_of(Builder& b, const abi::KernelArg& arg) {
  return b.ptr_offset(b.emit(Op::LaunchBlock, Type::pointer(Space::Constant)), arg.offset);
}

// read_constants_in_place removes the copy again, unless the kernel writes to it.
Value* own_copy(Builder& b, const abi::KernelArg& arg) {
  const uint32_t align = argument_alignment(arg);
  Value* copy = b.alloca_bytes(arg.size, align);
  b.emit(Op::CopyMemory, void_type, {copy, place_of(b, arg), b.constant(i64, arg.size)},
         {.align = align});
  return copy;
}

Value* read_argument(Builder& b, const abi::KernelArg& arg, Type type) {
  switch (arg.kind) {
    case abi::ArgKind::GlobalPointer:
      return b.load_launch(Type::pointer(Space::Global), arg.offset);
    case abi::ArgKind::LocalPointer: {
      Value* base = b.emit(Op::LocalMemory, type);
      return b.ptr_add(base, b.load_launch(i64, arg.offset));
    }
    case abi::ArgKind::Image: return place_of(b, arg);
    case abi::ArgKind::Value:
      return type.is_pointer() ? own_copy(b, arg) : b.load_launch(type, arg.offset);
    default: return b.load_launch(type, arg.offset);
  }
}

}  // namespace

bool lower_arguments(Function& kernel) {
  if (kernel.params().empty()) return false;
  Builder b(kernel.entry()->first());
  for (size_t index = 0; index < kernel.params().size(); ++index) {
    Value* parameter = kernel.params()[index];
    if (parameter->uses().empty()) continue;
    Value* value = read_argument(b, kernel.kernel->args[index], parameter->type);
    parameter->replace_uses_with(b.convert(Op::SpaceCast, value, parameter->type));
  }
  kernel.set_params({});
  return true;
}

}  // namespace indium::nir
