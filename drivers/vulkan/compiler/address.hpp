#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::vulkan {

// An access's pointer, once lower_pointers has run.
struct Address {
  Address(nir::Builder& b, nir::Value* pointer) : type(pointer->type), offset(b, pointer) {
    nir::Value* sum = nullptr;
    const auto add = [&](nir::Value* term) { sum = sum != nullptr ? b.add(term, sum) : term; };
    for (; pointer->is(nir::Op::PtrAdd); pointer = pointer->operand(0)) add(pointer->operand(1));
    if (pointer->is(nir::Op::IntToPtr))
      add(pointer->operand(0));
    else if (pointer->block() == nullptr)
      add(b.constant(nir::i64, pointer->constant_bits().value_or(0)));
    else
      array = pointer;
    offset = offset.with(sum != nullptr ? sum : b.constant(nir::i64, 0)).as_unsigned();
  }

  // The pointer for another offset.
  nir::Value* at(nir::builtins::Expr other) const {
    nir::Builder& b = other.builder();
    return array != nullptr ? b.ptr_add(array, other.value())
                            : b.convert(nir::Op::IntToPtr, other.value(), type);
  }

  nir::Type type;
  nir::Value* array = nullptr;  // An alloca, or local_memory. Null for global memory.
  nir::builtins::Expr offset;
};

}  // namespace indium::vulkan
