#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"

namespace indium::nir {
namespace {

void find_calls(std::span<Block* const> blocks, size_t most_blocks, std::vector<Value*>& calls) {
  for (const Block* block : blocks)
    for (Value* value : *block)
      if (value->is(Op::Call) && !value->callee->blocks().empty() && !value->callee->no_inline &&
          value->callee->blocks().size() <= most_blocks)
        calls.push_back(value);
}

// An alloca at the very top stays in the entry block when that is split.
void hoist_allocas(const Block& block) {
  Block* entry = block.function().entry();
  for (Value* value : block)
    if (value->is(Op::Alloca)) value->move_to(entry, entry->first());
}

// Ends the chains of calls that the callee's own inlining has left with one more.
class CallChains {
 public:
  explicit CallChains(const Value& call) : call_(call), calls_(call.callee->module().calls) {}

  uint32_t extended(uint32_t chain) {
    uint32_t& number = extended_[chain];
    if (number != 0) return number;
    InlinedCall link = chain != 0 ? calls_[chain - 1] : InlinedCall{call_.line, call_.callee->name};
    if (chain != 0) link.site.call = extended(link.site.call);
    calls_.push_back(std::move(link));
    return number = static_cast<uint32_t>(calls_.size());
  }

 private:
  const Value& call_;
  std::vector<InlinedCall>& calls_;
  std::map<uint32_t, uint32_t> extended_;
};

void note_call(const Value& call, const CloneMap& copies) {
  CallChains chains(call);
  for (const Block* block : call.callee->blocks())
    for (Value* copy : *copies.blocks[block])
      if (copy->line.line != 0)
        copy->line.call = chains.extended(copy->line.call);
      else
        copy->line = call.line;
}

}  // namespace

void inline_call(Value* call) {
  Function& function = call->block()->function();
  const Function& callee = *call->callee;
  CloneMap map;
  for (size_t index = 0; index < callee.params().size(); ++index)
    map.values[callee.params()[index]] = call->operand(index);
  clone_blocks(callee.blocks(), function, map);
  if (call->line.line != 0) note_call(*call, map);

  Builder builder(call);
  Block* after = builder.split();
  builder.jump(map.blocks[callee.entry()]);
  hoist_allocas(*map.blocks[callee.entry()]);

  Value* result = call->type.is_void() ? nothing(builder) : Builder(after).phi(call->type);
  for (const Block* original : callee.blocks()) {
    Value* exit = map.blocks[original]->terminator();
    if (!exit->is(Op::Return)) continue;
    if (!call->type.is_void()) result->add_incoming(exit->operand(0), exit->block());
    Builder(exit).jump(after);
    exit->erase();
  }
  call->replace_and_erase(result);
  if (result->operands().size() == 1) result->replace_and_erase(result->operand(0));
}

bool inline_calls(Function& function) { return inline_short_calls(function, SIZE_MAX); }

bool inline_short_calls(Function& function, size_t most_blocks) {
  std::vector<Value*> calls;
  find_calls(function.blocks(), most_blocks, calls);
  if (calls.empty()) return false;
  hoist_allocas(*function.entry());
  // Last first, so that splitting a block at a call moves each instruction once.
  while (!calls.empty()) {
    Value* call = calls.back();
    calls.pop_back();
    const size_t old_blocks = function.blocks().size();
    inline_call(call);
    find_calls(std::span(function.blocks()).subspan(old_blocks), most_blocks, calls);
  }
  return true;
}

}  // namespace indium::nir
