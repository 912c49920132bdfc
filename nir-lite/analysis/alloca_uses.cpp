#include "nir-lite/analysis/alloca_uses.hpp"

namespace indium::nir {
namespace {

bool is_plain_access(const Use& use) {
  const Value& user = *use.user;
  if (user.attributes.is_volatile) return false;
  return user.is(Op::Load) || user.is(Op::CopyMemory) || user.is(Op::FillMemory) ||
         (user.is(Op::Store) && use.index == 0);
}

}  // namespace

std::optional<AllocaUses> find_alloca_uses(Value* alloca) {
  AllocaUses uses{.pointers = {alloca}};
  std::vector<uint64_t> offsets{0};
  for (size_t next = 0; next < uses.pointers.size(); ++next) {
    for (const Use& use : uses.pointers[next]->uses()) {
      uint64_t offset = offsets[next];
      if (is_plain_access(use)) {
        uses.accesses.push_back({use.user, use.index, static_cast<int64_t>(offset)});
        continue;
      }
      if (use.user->is(Op::PtrAdd)) {
        Value* step = use.user->operand(1);
        offset += step->constant_bits().value_or(0);
        if (!step->is(Op::Constant)) uses.variable_offsets.push_back(step);
      } else if (!use.user->is(Op::SpaceCast)) {
        return std::nullopt;
      }
      uses.pointers.push_back(use.user);
      offsets.push_back(offset);
    }
  }
  return uses;
}

std::vector<Value*> allocas_of(const Function& function) {
  std::vector<Value*> allocas;
  for (Value* value : *function.entry())
    if (value->is(Op::Alloca)) allocas.push_back(value);
  return allocas;
}

}  // namespace indium::nir
