// Phis may stand on the iterated dominance frontier of a variable's writes, and are made only when
// a read reaches them. The work for one variable follows its reads and writes, not its live range.
#include <algorithm>
#include <unordered_map>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

struct Access {
  Block* block;
  Value* value;
};

struct History {
  Value* initial;
  std::vector<Access> writes;  // The last in each block.
  std::vector<Access> stand_ins;
};

BlockTable<std::vector<Block*>> dominance_frontiers(const Dominance& dominance) {
  BlockTable<std::vector<Block*>> frontiers;
  for (Block* join : dominance.preorder()) {
    for (Block* block : join->predecessors()) {
      if (!dominance.is_reachable(block)) continue;
      for (; block != dominance.parent(join); block = dominance.parent(block)) {
        std::vector<Block*>& frontier = frontiers[block];
        if (!frontier.empty() && frontier.back() == join) break;
        frontier.push_back(join);
      }
    }
  }
  return frontiers;
}

// Finds what the stand-ins of one variable after another stand for.
class Resolver {
 public:
  explicit Resolver(const Dominance& dominance)
      : dominance_(dominance), frontiers_(dominance_frontiers(dominance)) {}

  // Gives each stand-in its value as an operand.
  void resolve(const History& history) {
    history_ = &history;
    find_definitions();
    find_spans();
    size_t filled = phis_.size();
    for (const auto& [block, stand_in] : history.stand_ins)
      stand_in->add_operand(dominance_.is_reachable(block) ? on_entry(block) : history.initial);
    for (; filled < phis_.size(); ++filled) {
      Value* phi = phis_[filled];
      // An edge that is never taken must not count as bringing another value.
      for (Block* from : phi->block()->predecessors())
        phi->add_incoming(dominance_.is_reachable(from) ? on_exit(from) : phi, from);
    }
    for (Block* block : defining_) definitions_[block] = {};
    defining_.clear();
  }

  const std::vector<Value*>& phis() const { return phis_; }

 private:
  struct Definition {
    Value* written = nullptr;
    bool merges = false;
    Value* phi = nullptr;
  };
  // From preorder number `start` on, `owner` is the nearest dominator with a definition.
  struct Span {
    uint32_t start;
    Block* owner;
  };

  void find_definitions() {
    for (const auto& [block, value] : history_->writes) {
      if (!dominance_.is_reachable(block)) continue;
      definitions_[block].written = value;
      defining_.push_back(block);
    }
    for (size_t next = 0; next < defining_.size(); ++next) {
      for (Block* join : frontiers_[defining_[next]]) {
        Definition& definition = definitions_[join];
        if (!definition.merges && definition.written == nullptr) defining_.push_back(join);
        definition.merges = true;
      }
    }
  }

  void find_spans() {
    std::ranges::sort(defining_, {}, [&](const Block* block) { return dominance_.number(block); });
    spans_ = {{0, nullptr}};
    std::vector<Block*> open{nullptr};
    auto close_before = [&](uint32_t number) {
      while (open.size() > 1 && dominance_.last_number(open.back()) < number) {
        const uint32_t end = dominance_.last_number(open.back()) + 1;
        open.pop_back();
        spans_.push_back({end, open.back()});
      }
    };
    for (Block* block : defining_) {
      close_before(dominance_.number(block));
      spans_.push_back({dominance_.number(block), block});
      open.push_back(block);
    }
    close_before(~0U);
  }

  Value* on_entry(Block* block) {
    if (definitions_[block].merges) return phi_in(block);
    Block* above = dominance_.parent(block);
    return above != nullptr ? on_exit(above) : history_->initial;
  }

  Value* on_exit(const Block* block) {
    const auto after = std::ranges::upper_bound(spans_, dominance_.number(block), {}, &Span::start);
    Block* owner = std::prev(after)->owner;
    if (owner == nullptr) return history_->initial;
    return definitions_[owner].written != nullptr ? definitions_[owner].written : phi_in(owner);
  }

  Value* phi_in(Block* block) {
    Value*& phi = definitions_[block].phi;
    if (phi == nullptr) phi = phis_.emplace_back(Builder(block).phi(history_->initial->type));
    return phi;
  }

  const Dominance& dominance_;
  const BlockTable<std::vector<Block*>> frontiers_;
  std::vector<Value*> phis_;

  const History* history_ = nullptr;
  BlockTable<Definition> definitions_;
  std::vector<Block*> defining_;
  std::vector<Span> spans_;
};

}  // namespace

struct SsaBuilder::State {
  // What is known of one variable in one block.
  struct Slot {
    Value* value = nullptr;
    std::optional<size_t> write;  // Index into History::writes.
  };
  Slot& slot(Variable variable, const Block* block) {
    return slots[uint64_t{variable} << 32 | block->id()];
  }

  Function& function;
  std::vector<History> variables;
  std::unordered_map<uint64_t, Slot> slots;
};

SsaBuilder::SsaBuilder(Function& function) : state_(new State{function}) {}
SsaBuilder::~SsaBuilder() = default;

SsaBuilder::Variable SsaBuilder::add_variable(Type type, Value* initial) {
  state_->variables.push_back({initial != nullptr ? initial : state_->function.undef(type)});
  return static_cast<Variable>(state_->variables.size() - 1);
}

void SsaBuilder::write(Variable variable, Block* block, Value* value) {
  std::vector<Access>& writes = state_->variables[variable].writes;
  State::Slot& slot = state_->slot(variable, block);
  if (!slot.write) {
    slot.write = writes.size();
    writes.push_back({block});
  }
  slot.value = writes[*slot.write].value = value;
}

Value* SsaBuilder::read(Variable variable, Block* block) {
  History& history = state_->variables[variable];
  State::Slot& slot = state_->slot(variable, block);
  if (slot.value == nullptr) {
    slot.value = state_->function.create(Op::Phi, history.initial->type);
    history.stand_ins.push_back({block, slot.value});
  }
  return slot.value;
}

void SsaBuilder::finish() {
  const std::vector<History> variables = std::move(state_->variables);
  std::vector<Access> stand_ins;
  for (const History& history : variables)
    stand_ins.insert(stand_ins.end(), history.stand_ins.begin(), history.stand_ins.end());
  if (stand_ins.empty()) return;

  const Dominance dominance(state_->function);
  Resolver resolver(dominance);
  for (const History& history : variables)
    if (!history.stand_ins.empty()) resolver.resolve(history);

  // One stand-in may stand for another, in a dominator. In this order no use moves twice.
  std::ranges::stable_sort(stand_ins, {},
                           [&](const Access& access) { return dominance.number(access.block); });
  for (const Access& access : stand_ins) access.value->replace_and_erase(access.value->operand(0));
  remove_redundant_phis(resolver.phis());
}

}  // namespace indium::nir
