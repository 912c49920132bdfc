// A work-item's code is cut up at barriers and waits, and is entered anew for each work-item. So
// the frame's address is given again in each block, and after whatever may be such a cut.
#include <algorithm>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

class Frame {
 public:
  explicit Frame(Function& function) : b_(function.entry()->first()) {
    // A block of its own puts the variables' addresses before all their uses.
    b_.jump(b_.split());
    b_.move_before(function.entry()->terminator());
    memory_ = b_.alloca_bytes(0, 1);
    b_.line = first_line(function);
  }

  Value* add(SourceVariable variable, uint64_t size, uint32_t align) {
    Attributes& whole = memory_->attributes;
    variable.offset = util::align_up(whole.size, align);
    whole.size = variable.offset + size;
    whole.align = std::max(whole.align, align);
    return b_.ptr_offset(memory_, variables_.emplace_back(std::move(variable)).offset);
  }

  void add_id(const std::string& name, Op query) {
    if (std::ranges::count(variables_, name, &SourceVariable::name) != 0) return;
    Value* id = add({name, "a3:u8:size_t:"}, 3 * sizeof(uint64_t), sizeof(uint64_t));
    for (const unsigned axis : {0, 1, 2})
      b_.store(b_.ptr_offset(id, axis * sizeof(uint64_t)), b_.query(query, axis));
  }

  void announce(Function& function) {
    auto& all = function.module().variables;
    all.push_back(std::move(variables_));
    const Attributes which{.variables = static_cast<uint32_t>(all.size())};
    const SourceLine line = b_.line;
    for (const Block* block : function.blocks()) {
      Value* start = block == function.entry() ? nullptr : block->first_non_phi();
      for (Value* value = start; value != nullptr; value = value->next()) {
        if (value != start && !value->previous()->is(Convergent) &&
            !value->previous()->is(Op::Call))
          continue;
        b_.move_before(value);
        b_.line = line;
        b_.emit(Op::Frame, void_type, {memory_}, which);
      }
    }
  }

 private:
  Builder b_;
  Value* memory_ = nullptr;
  std::vector<SourceVariable> variables_;
};

}  // namespace

bool gather_variables(Function& function) {
  const auto& described = function.module().variables;
  std::vector<Value*> allocas = allocas_of(function);
  std::erase_if(allocas, [&](const Value* alloca) {
    const uint32_t index = alloca->attributes.variables - 1;
    return index >= described.size() || described[index].empty() ||
           described[index].front().type.empty();
  });
  if (allocas.empty()) return false;
  Frame frame(function);
  for (Value* alloca : allocas) {
    const Attributes& how = alloca->attributes;
    alloca->replace_and_erase(frame.add(described[how.variables - 1].front(), how.size, how.align));
  }
  frame.add_id("global_id", Op::GlobalId);
  frame.add_id("local_id", Op::LocalId);
  frame.add_id("group_id", Op::GroupId);
  frame.announce(function);
  return true;
}

}  // namespace indium::nir
