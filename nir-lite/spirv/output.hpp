// A SPIR-V module of one kernel, under construction. It declares what the code turns out to need.
#pragma once

#include <set>

#include "nir-lite/spirv/instruction.hpp"

namespace indium::nir::spirv {

using Words = std::vector<uint32_t>;

// What the modules for one environment have in common.
struct Dialect {
  uint32_t version;
  spv::ExecutionModel execution_model;
  spv::AddressingModel addressing_model;
  spv::MemoryModel memory_model;
  const char* library;  // The extended instruction set.
};

class Output {
 public:
  explicit Output(const Dialect& dialect);

  Id new_id() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(spv::Capability capability, const char* extension);
  void require(const char* extension) { extensions_.insert(extension); }

  // These four give the same ID each time. A pointer points to bytes unless `pointee` says more.
  Id type(Type type);
  Id pointer_type(Space space, Id pointee);
  Id constant(Type scalar, uint64_t bits);
  Id builtin_variable(spv::BuiltIn builtin, Type type);
  Id byte_array_type(uint64_t size);
  // The same operands give the same ID. `type` is 0 for the declaration of a type.
  Id declare(spv::Op opcode, Id type, const Words& operands);
  // For what decorations will tell apart from its like.
  Id declare_new(spv::Op opcode, Id type, const Words& operands);
  Id module_variable(spv::StorageClass storage, Id pointee);
  void decorate(Id target, spv::Decoration decoration, Words values = {});
  void decorate_member(Id target, uint32_t member, spv::Decoration decoration, Words values = {});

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
  Dialect dialect_;
  Id bound_ = 1;
  Id library_;
  Id kernel_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::map<spv::BuiltIn, Id> builtins_;
  std::map<Words, Id> declared_;
  Words variables_;
  Words modes_;
  Words decorations_;
  Words declarations_;
  Words code_;
};

}  // namespace indium::nir::spirv
