// What every dialect of SPIR-V has in common: control flow, sub-groups, and vectors, which are
// split into lanes.
#pragma once

#include <utility>

#include "nir-lite/spirv/output.hpp"

namespace indium::nir::spirv {

// The IDs of a value's lanes.
using Lanes = Words;

spv::Op atomic_update(const Value& update);

// Throws Error for an instruction that it cannot write.
class FunctionWriter {
 public:
  virtual ~FunctionWriter() = default;

 protected:
  // In `order` each block comes after those that dominate it.
  FunctionWriter(const Function& kernel, std::vector<Block*> order, const Dialect& dialect)
      : kernel_(kernel), out_(dialect), order_(std::move(order)) {}

  void write_blocks();
  virtual void start_block(const Block& block) = 0;
  virtual Lanes write_instruction(const Value& value);
  // One lane of a Lanewise instruction, given that lane of each operand.
  virtual Id write_lane(const Value& value, Words operands) = 0;
  virtual Id incoming_lane(const Value& value, unsigned lane) { return lanes_of(&value)[lane]; }

  const Lanes& lanes_of(const Value* value);
  Id scalar(const Value& user, size_t operand) { return lanes_of(user.operand(operand))[0]; }
  // Joins the lanes of a `piece` that start at `first`.
  Id pack(const Lanes& lanes, size_t first, Type piece);
  void unpack(Id packed, Type piece, Lanes& lanes);
  Lanes bitcast(const Lanes& source, Type from, Type to);
  Id read_builtin(spv::BuiltIn builtin, Type type);

  const Function& kernel_;
  Output out_;
  ValueTable<Lanes> values_;
  BlockTable<Id> labels_;

 private:
  // A phi's operand, which may be written later than the phi.
  struct OpenOperand {
    size_t position;
    const Value* value;
    unsigned lane;
  };

  Lanes terminator(const Value& value);
  Lanes phi(const Value& value);
  Lanes lanewise(const Value& value);
  Lanes across_lanes(const Value& value);
  Id reduce(spv::Op opcode, Type type, const Lanes& lanes);
  Id choose(const Value* index, unsigned lane, Type type, Id if_so, Id otherwise);
  Id extract(const Value& value);
  Lanes insert(const Value& value);
  Id sub_group_local_id();
  Id ballot(Id vote);
  Lanes shuffle_work_items(const Value& value);

  const std::vector<Block*> order_;
  std::vector<OpenOperand> open_operands_;
};

}  // namespace indium::nir::spirv
