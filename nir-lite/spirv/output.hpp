// A SPIR-V module of one kernel, under construction. It declares what the code turns out to need.
#pragma once

#include <set>

#include "nir-lite/spirv/instruction.hpp"

namespace indium::nir::spirv {

using Words = std::vector<uint32_t>;

class Output {
 public:
  Output();

  Id new_id() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(spv::Capability capability, const char* extension);

  // These four give the same ID each time. A pointer points to bytes unless `pointee` says more.
  Id type(Type type);
  Id pointer_type(Space space, Id pointee);
  Id constant(Type scalar, uint64_t bits);
  Id builtin_variable(spv::BuiltIn builtin, Type type);
  Id byte_array_type(uint64_t size);
  void decorate(Id target, spv::Decoration decoration, uint32_t value);

  // These add to the kernel's code.
  void statement(spv::Op opcode, const Words& operands);
  Id emit(spv::Op opcode, Id type, Words operands);
  Id emit(spv::Op opcode, Type result, Words operands) {
    return emit(opcode, type(result), std::move(operands));
  }
  Id library_call(uint32_t instruction, Type result, Words operands);
  // For operands that were not known in time.
  Words& code() { return code_; }

  void start_kernel(const Words& parameter_types);
  void execution_mode(spv::ExecutionMode mode, Words operands = {});
  Words finish(std::string_view kernel_name);

 private:
  // `type` is 0 for the declaration of a type.
  Id declare(spv::Op opcode, Id type, const Words& operands);

  Id bound_ = 1;
  Id library_;
  Id kernel_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::map<spv::BuiltIn, Id> builtins_;
  std::map<Words, Id> declared_;
  Words modes_;
  Words decorations_;
  Words declarations_;
  Words code_;
};

}  // namespace indium::nir::spirv
