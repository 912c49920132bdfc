// The part of the writer that has to do with memory: variables, accesses, atomics and barriers.
#pragma once

#include "drivers/vulkan/abi.hpp"
#include "drivers/vulkan/compiler/sharing.hpp"
#include "nir-lite/spirv/function_writer.hpp"

namespace indium::vulkan {

class MemoryWriter : public nir::spirv::FunctionWriter {
 protected:
  using Id = nir::spirv::Id;
  using Lanes = nir::spirv::Lanes;
  using Words = nir::spirv::Words;

  MemoryWriter(const nir::Function& kernel, std::vector<nir::Block*> order, const Target& target);

  void start_block(const nir::Block& block) override;
  Lanes write_instruction(const nir::Value& value) override;
  Id spec_constant(SpecConstant which);

  const Target& target_;

 private:
  void read_push_constants();
  Id block_of(const Words& members);
  Id local_array(nir::Type element);
  Id pointer_to(const nir::Value& access, nir::Type type);
  Words memory_operands(const nir::Value& access);
  Id scope(nir::Scope scope);
  Id semantics(const nir::Value& value);
  Lanes atomic(const nir::Value& value);
  Lanes synchronize(const nir::Value& value);

  const bool synchronizes_;  // Without that, no work-item may learn of another's plain accesses.
  const std::unordered_set<const nir::Value*> global_synchronization_;
  std::map<SpecConstant, Id> spec_constants_;
  std::map<Id, Id> local_arrays_;      // By their element's type.
  std::map<Id, Id> read_only_blocks_;  // By their member's type.
};

}  // namespace indium::vulkan
