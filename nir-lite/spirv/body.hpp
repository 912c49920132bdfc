// The state of reading one function, and the readers of each family of instructions.
#pragma once

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/spirv/source.hpp"

namespace indium::nir::spirv {

class Body {
 public:
  // Gives `function` a prologue, and leaves the builder in the block that follows it.
  Body(Source& source, Function& function);

  Source& source;
  Builder b;

  // Constants and the module's variables are brought in on first use.
  Value* value(Id id);
  // For the pointer of a load or a store, which may be in any space.
  Value* address(Id pointer);
  std::vector<Value*> values(std::span<const Id> ids);
  void define(Id id, Value* value) { values_[id] = value; }
  const TypeInfo& result_type(const Instruction& in) { return source.type(in.type); }

  // Reads any instruction that has no part in control flow.
  void read(const Instruction& instruction);

  // Accesses for a type of any kind. An `access.align` of 0 means the type's own.
  Value* load(const TypeInfo& type, Value* pointer, Attributes access = {});
  void store(const TypeInfo& type, Value* pointer, Value* value, Attributes access = {});
  Value* temporary(const TypeInfo& type) { return b.alloca_bytes(type.size, type.align); }
  void copy(Value* to, Value* from, Value* bytes, const Attributes& access,
            const TypeInfo* type = nullptr);

  // Once the function is read: that it only reads the private variables that lie outside it.
  void check_presumed_constants() const;

  // Pointers known to be less aligned than their pointee's type, as those into packed structures.
  std::unordered_map<Id, uint32_t> reduced_alignment;

 private:
  Value* bring_in(const Instruction& declaration);
  Value* variable_address(const Instruction& variable);
  Value* vector_constant(const Instruction& constant);
  Value* odd_constant(const Instruction& constant, uint64_t low_bits);

  std::unordered_map<Id, Value*> values_;
  std::vector<Value*> presumed_constants_;
  Value* prologue_end_ = nullptr;
  bool in_prologue_ = false;
};

// Each returns null for an instruction of another family, and nothing(b) when there is no result.
Value* read_odd_integer(Body& body, const Instruction& in);
Value* read_memory(Body& body, const Instruction& in);
Value* read_arithmetic(Body& body, const Instruction& in);
Value* read_comparison(Body& body, const Instruction& in);
Value* read_conversion(Body& body, const Instruction& in);
Value* read_composite(Body& body, const Instruction& in);
Value* read_extended(Body& body, const Instruction& in);
Value* read_synchronization(Body& body, const Instruction& in);
Value* read_group(Body& body, const Instruction& in);
Value* read_intel_sub_group(Body& body, const Instruction& in);
Value* read_pipe(Body& body, const Instruction& in);
Value* read_image(Body& body, const Instruction& in);

// Between any two types of one size, pointers included.
Value* reinterpret(Builder& b, Value* value, Type to);

// The families' readers leave the checking of operand types and of dominance to this.
void check_function(const Function& function);

// What another lane of the sub-group has in `value`.
Value* shuffle_lanes(Builder& b, Value* value, Value* lane);

// An instruction of the OpenCL.std set.
Value* call_builtin(Body& body, uint32_t number, Type type, std::span<Value* const> operands);

// Adds a function without blocks. An aggregate result goes where an extra, first parameter points.
Function* declare_function(Source& source, const Instruction& head);
// `code` runs from OpFunction to just before OpFunctionEnd.
void read_function(Source& source, std::span<const Instruction> code);

}  // namespace indium::nir::spirv
