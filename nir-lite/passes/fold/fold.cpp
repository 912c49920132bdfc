#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/passes/fold/rules.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Visits instructions after their operands, and again whenever an operand is replaced.
class Folder {
 public:
  explicit Folder(Function& function) : function_(function), dominance_(function) {}

  bool run() {
    std::vector<Value*> instructions;
    std::vector<Value*> phis;
    for (Block* block : dominance_.preorder())
      for (Value* value : *block) instructions.push_back(value);
    for (Value* value : instructions) {
      if (value->block() == nullptr) continue;
      if (value->is(Terminator)) note_if_never_runs(value->block());
      for (enqueue(value); !pending_.empty();) {
        Value* next = pending_.back();
        pending_.pop_back();
        visit(next);
      }
    }
    for (Block* block : dominance_.preorder())
      for (Value* phi : block->phis()) phis.push_back(phi);
    return remove_redundant_phis(phis) || changed_;
  }

 private:
  enum class State : uint8_t { Unseen, Pending, Visited };

  void enqueue(Value* value) {
    if (states_[value] != State::Pending) pending_.push_back(value);
    states_[value] = State::Pending;
  }

  void visit(Value* value) {
    states_[value] = State::Visited;
    if (value->block() == nullptr || erase_if_unused(value)) return;
    const Value* before = value->previous();
    operands_.assign(value->operands().begin(), value->operands().end());
    Value* replacement = apply_rules(value);
    if (replacement == nullptr) return;
    changed_ = true;
    for (const Use& use : value->uses())
      if (states_[use.user] == State::Visited) enqueue(use.user);
    if (replacement == value) enqueue(value);
    for (Value* added = value->previous(); added != before; added = added->previous())
      enqueue(added);
    if (replacement != value) value->replace_and_erase(replacement);
    for (Value* operand : operands_) erase_if_unused(operand);
  }

  Value* apply_rules(Value* value) {
    if (value->is(Op::Phi)) return only_incoming(value);
    if (value->operands().empty()) return nullptr;
    Builder builder(value);
    for (auto rule : {rules::fold_constants, rules::fold_arithmetic, rules::fold_logic,
                      rules::fold_conversion, rules::fold_vector, rules::fold_memory})
      if (Value* replacement = rule(builder, value)) return replacement;
    return nullptr;
  }

  // With the operands that only it used, so that rules can trust use counts.
  bool erase_if_unused(Value* root) {
    auto is_unused = [](const Value* value) {
      return value->block() != nullptr && value->uses().empty() && !value->has_effect();
    };
    if (!is_unused(root)) return false;
    for (std::vector<Value*> stack{root}; !stack.empty();) {
      Value* value = stack.back();
      stack.pop_back();
      if (!is_unused(value)) continue;
      stack.insert(stack.end(), value->operands().begin(), value->operands().end());
      value->erase();
    }
    changed_ = true;
    return true;
  }

  // Following constant branches lets a cascade of them fold in one run.
  bool is_never_taken(const Block* from, const Block* to) const {
    if (never_runs_[from] || !dominance_.is_reachable(from)) return true;
    const Value* exit = from->terminator();
    const auto condition = exit->is(Op::Branch) ? exit->operand(0)->constant_bits() : std::nullopt;
    return condition && exit->blocks()[*condition] == to;
  }

  void note_if_never_runs(const Block* block) {
    never_runs_[block] = block != function_.entry() &&
                         std::ranges::all_of(block->predecessors(), [&](const Block* from) {
                           return is_never_taken(from, block) || dominance_.dominates(block, from);
                         });
  }

  Value* only_incoming(Value* phi) {
    Value* only = nullptr;
    for (size_t index = 0; index < phi->operands().size(); ++index) {
      Value* operand = phi->operand(index);
      if (operand == phi || operand == only || operand->is(Op::Undef) ||
          is_never_taken(phi->blocks()[index], phi->block()))
        continue;
      if (only != nullptr) return nullptr;
      only = operand;
    }
    if (only == nullptr) return function_.undef(phi->type);
    const Block* home = only->block();
    const bool available =
        home == nullptr || (home != phi->block() && dominance_.dominates(home, phi->block()));
    return available ? only : nullptr;
  }

  Function& function_;
  const Dominance dominance_;
  ValueTable<State> states_;
  BlockTable<bool> never_runs_;
  std::vector<Value*> pending_;
  std::vector<Value*> operands_;  // Of the instruction being visited, before any rule ran.
  bool changed_ = false;
};

}  // namespace

bool fold(Function& function) { return Folder(function).run(); }

}  // namespace indium::nir
