#include "nir-lite/ir/validate.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/signature.hpp"
#include "nir-lite/ir/text.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using util::concat;

class Validator {
 public:
  explicit Validator(const Function& function) : function_(function), dominance_(function) {}

  void check() {
    if (function_.blocks().empty()) return;
    if (function_.linkage == Linkage::Import) fail("an import has a body");
    if (!function_.entry()->predecessors().empty()) fail("the entry block has a predecessor");
    uint32_t position = 0;
    for (const Block* block : function_.blocks()) {
      if (block->first() == nullptr) fail("a block is empty");
      blocks_.insert(block);
      for (const Value* value : *block) positions_[value] = position++;
    }
    for (const Block* block : function_.blocks()) {
      for (const Value* value : *block) {
        check_place(*value);
        check_blocks(*value);
        for (size_t index = 0; index < value->operands().size(); ++index)
          check_operand(*value, index);
        require(is_well_typed(*value), *value, "its types do not fit its operation");
        require(has_valid_attributes(*value), *value, "its attributes do not fit its operation");
      }
    }
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(concat("@", function_.name, ": ", reason));
  }

  void require(bool condition, const Value& value, std::string_view reason) const {
    if (!condition) fail(concat("`", print(value), "`: ", reason));
  }

  void check_place(const Value& value) const {
    require(value.is(Terminator) == (value.next() == nullptr), value,
            "a block must end with its only terminator");
    if (value.is(Op::Phi) && value.previous() != nullptr)
      require(value.previous()->is(Op::Phi), value, "a phi follows another kind of instruction");
    if (value.is(Op::Alloca))
      require(value.block() == function_.entry(), value, "an alloca is outside the entry block");
  }

  void check_blocks(const Value& value) const {
    const std::span<Block* const> blocks = value.blocks();
    for (const Block* block : blocks)
      require(blocks_.contains(block), value, "it names a block that is not in the function");
    if (value.is(Op::Phi)) {
      std::vector<Block*> sources(blocks.begin(), blocks.end());
      std::vector<Block*> predecessors = value.block()->predecessors();
      std::ranges::sort(sources);
      std::ranges::sort(predecessors);
      require(sources == predecessors && blocks.size() == value.operands().size(), value,
              "a phi needs one operand for each predecessor");
    } else if (value.is(Op::Branch)) {
      require(blocks.size() == 2 && blocks[0] != blocks[1], value, "a branch needs two targets");
    } else {
      require(blocks.size() == (value.is(Op::Jump) ? 1 : 0), value, "wrong number of targets");
    }
  }

  void check_operand(const Value& user, size_t index) const {
    const Value* operand = user.operand(index);
    require(!operand->type.is_void(), user, "an operand has no value");
    if (operand->is(Op::Constant) || operand->is(Op::Undef) || operand->is(Op::GlobalAddress))
      return;
    if (operand->is(Op::Param)) {
      require(params_.contains(operand), user, "an operand is not a parameter of this function");
      return;
    }
    require(blocks_.contains(operand->block()), user, "an operand is not in the function");
    const Block* used_in = user.is(Op::Phi) ? user.blocks()[index] : user.block();
    if (!dominance_.is_reachable(used_in)) return;
    const bool available = operand->block() == used_in && !user.is(Op::Phi)
                               ? positions_[operand] < positions_[&user]
                               : dominance_.dominates(operand->block(), used_in);
    require(available, user, "an operand does not dominate this use");
  }

  const Function& function_;
  const Dominance dominance_;
  const std::unordered_set<const Value*> params_{function_.params().begin(),
                                                 function_.params().end()};
  std::unordered_set<const Block*> blocks_;
  ValueTable<uint32_t> positions_;
};

void validate(const Global& global) {
  if (!std::has_single_bit(global.align))
    throw Error(concat("@", global.name, ": its alignment is no power of two"));
  if (global.initial.size() > global.size)
    throw Error(concat("@", global.name, ": its initial bytes exceed its size"));
  for (const Global::Relocation& relocation : global.relocations)
    if (global.size < 8 || relocation.offset > global.size - 8)
      throw Error(concat("@", global.name, ": a relocation lies outside it"));
}

}  // namespace

void validate(const Function& function) { Validator(function).check(); }

void verify(const Function& function, std::string_view when) {
  try {
    validate(function);
  } catch (const Error& error) {
    throw InternalError(concat("invalid nir-lite ", when, ": ", error.what()));
  }
}

void validate(const Module& module) {
  for (const auto& global : module.globals) validate(*global);
  for (const auto& function : module.functions) {
    if (function->kernel && function->kernel->args.size() < function->params().size())
      throw Error(
          concat("@", function->name, ": the kernel does not describe all of its parameters"));
    validate(*function);
  }
}

}  // namespace indium::nir
