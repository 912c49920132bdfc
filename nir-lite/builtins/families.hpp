// The parts of lower_builtins.
#pragma once

#include <spirv/unified1/OpenCL.std.h>

#include <optional>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// Functions of half are computed in float.
inline Expr widened(Expr x) { return x.type().element() == f16 ? x.to(f32) : x; }

// An Op::Builtin, with a builder before it.
struct Call {
  Builder& builder;
  const Value& instruction;
  BuiltinOptions options;

  OpenCLLIB::Entrypoints id() const {
    return static_cast<OpenCLLIB::Entrypoints>(instruction.attributes.builtin);
  }
  Type type() const { return instruction.type; }
  bool relaxed() const { return instruction.attributes.relaxed; }
  // Throws when the operand is missing.
  Expr operator[](size_t index) const;
  Expr wide(size_t index) const { return widened((*this)[index]); }
  // Stores through a pointer operand, and returns the result of a call that has none.
  Expr store(size_t index, Expr value) const;
};

// Each gives nothing for a call outside its family. A half result may come back as a float.
using Expansion = std::optional<Expr>;
Expansion expand_math(const Call& call);
Expansion expand_float_parts(const Call& call);
Expansion expand_integer(const Call& call);
Expansion expand_common(const Call& call);
Expansion expand_geometric(const Call& call);
Expansion expand_vector_data(const Call& call);

// By whichever of those has it. Throws Error.
Value* expand_builtin(const Call& call);

// The unbiased exponent of a finite number other than zero, subnormal ones too, as an integer of
// its own width.
Expr exponent_of(Expr x);

// fma of halves or floats by plain arithmetic in the next wider type.
Expr wide_fma(Expr a, Expr b, Expr c);

// `attributes` are those of an Op::Convert.
Expr convert(Expr x, Type to, const Attributes& attributes);

// Narrows a double to a float from which rounding to half is as good as rounding once.
Expr narrow_to_odd(Expr x);

// Does half arithmetic in float. Returns null for an instruction that can stay.
Value* widen_half(Builder& builder, Value* instruction);

}  // namespace indium::nir::builtins
