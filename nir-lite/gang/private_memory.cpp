#include "nir-lite/gang/private_memory.hpp"

#include <algorithm>
#include <set>

#include "nir-lite/analysis/alloca_uses.hpp"

namespace indium::nir {
namespace {

// An alloca with the pointers made from it, and the loads and stores through them.
struct Web {
  std::vector<Value*> pointers;
  std::vector<Value*> accesses;
};

bool is_comparison(const Value* value) {
  return value->is(Op::IEq) || value->is(Op::INe) || value->is(Op::ULt) || value->is(Op::ULe);
}

// Nothing if the address escapes or mixes with another.
std::optional<Web> find_web(Value* alloca) {
  Web web{.pointers = {alloca}};
  std::set<const Value*> members{alloca};
  std::vector<const Value*> mixers;
  for (size_t next = 0; next < web.pointers.size(); ++next) {
    for (const auto [user, index] : web.pointers[next]->uses()) {
      if ((user->is(Op::Load) || user->is(Op::Store)) && index == 0) {
        if (user->attributes.align < accessed_type(user).element_size()) return std::nullopt;
        web.accesses.push_back(user);
      } else if (user->is(Op::PtrAdd) || user->is(Op::Phi) || user->is(Op::Select)) {
        if (members.insert(user).second) web.pointers.push_back(user);
        mixers.push_back(user);
      } else if (is_comparison(user)) {
        mixers.push_back(user);
      } else {
        return std::nullopt;
      }
    }
  }
  for (const Value* mixer : mixers)
    for (const Value* operand : mixer->operands())
      if (operand->type.is_pointer() && !members.contains(operand)) return std::nullopt;
  return web;
}

void split_into_elements(Value* access, std::vector<Value*>& pieces) {
  Builder b(access);
  const Type type = accessed_type(access);
  std::vector<Value*> loaded;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    Value* offset =
        b.binary_with(Op::Add, access->operand(0), uint64_t{lane} * type.element_size());
    if (access->is(Op::Store))
      pieces.push_back(b.store(offset, b.extract(access->operand(1), lane)));
    else
      loaded.push_back(pieces.emplace_back(b.load(type.element(), offset)));
  }
  if (!loaded.empty()) access->replace_uses_with(b.compose(loaded));
  access->erase();
}

// The variable is cut into granules as large as its largest access. Each granule is followed by the
// same granule of the other slots.
void interleave(const Web& web, PrivateMemory& memory) {
  Value* alloca = web.pointers[0];
  Function& function = alloca->block()->function();
  for (Value* pointer : web.pointers) {
    pointer->type = i64;
    if (pointer->is(Op::PtrAdd)) pointer->op = Op::Add;
  }
  alloca->replace_and_erase(function.constant(i64, 0));

  std::vector<Value*> accesses;
  for (Value* access : web.accesses) {
    if (accessed_type(access).is_vector())
      split_into_elements(access, accesses);
    else
      accesses.push_back(access);
  }
  uint32_t granule = 1;
  for (const Value* access : accesses) granule = std::max(granule, accessed_type(access).size());

  const uint64_t place = memory.reserve(util::align_up(alloca->attributes.size, granule), granule);
  for (Value* access : accesses) {
    Builder b(access);
    const uint32_t size = accessed_type(access).size();
    Value* offset = access->operand(0);
    Value* pointer = memory.address(b, place, granule);
    if (size < granule) {
      pointer = b.ptr_add(pointer, b.binary_with(Op::And, offset, granule - 1));
      offset = b.binary_with(Op::And, offset, ~uint64_t{granule - 1});
    }
    access->set_operand(0, b.ptr_add(pointer, b.mul(offset, param(function, ItemParam::Slots))));
    access->attributes.align = size;
  }
}

}  // namespace

uint64_t PrivateMemory::reserve(uint64_t size, uint32_t align) {
  const uint64_t place = util::align_up(bytes_per_slot_, align);
  bytes_per_slot_ = place + size;
  return place;
}

Value* PrivateMemory::address(Builder& b, uint64_t place, uint64_t size) const {
  const Function& function = b.function();
  Value* piece = b.ptr_add(param(function, ItemParam::PrivateMemory),
                           b.binary_with(Op::Mul, param(function, ItemParam::Slots), place));
  return b.ptr_add(piece, b.binary_with(Op::Mul, param(function, slot_), size));
}

bool lower_allocas(Function& kernel, PrivateMemory* memory) {
  const std::vector<Value*> allocas = allocas_of(kernel);
  for (Value* alloca : allocas) {
    if (const std::optional<Web> web = find_web(alloca)) {
      interleave(*web, *memory);
      continue;
    }
    const uint32_t align = std::max(alloca->attributes.align, 1U);
    const uint64_t size = util::align_up(std::max<uint64_t>(alloca->attributes.size, 1), align);
    Builder b(alloca);
    Value* pointer = memory->address(b, memory->reserve(size, align), size);
    if (align > abi::max_alignment) {
      // Private memory starts on no more than that, so take a spare stretch and round up into it.
      memory->reserve(align, 1);
      Value* shortfall = b.sub(b.constant(i64, 0), b.convert(Op::PtrToInt, pointer, i64));
      pointer = b.ptr_add(pointer, b.binary_with(Op::And, shortfall, align - 1));
    }
    alloca->replace_and_erase(pointer);
  }
  return !allocas.empty();
}

}  // namespace indium::nir
