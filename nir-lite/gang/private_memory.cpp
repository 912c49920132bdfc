#include "nir-lite/gang/private_memory.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/gang/alignment.hpp"

namespace indium::nir {
namespace {

constexpr uint64_t largest_cleared_variable = 1024;

// An alloca with the pointers made from it, and the loads and stores through them.
struct Web {
  std::vector<Value*> pointers;
  std::vector<Value*> accesses;
};

bool is_comparison(const Value* value) {
  return value->is(Op::IEq) || value->is(Op::INe) || value->is(Op::ULt) || value->is(Op::ULe);
}

// Nothing if the address escapes or mixes with another, or if an access may straddle two elements,
// whatever alignment it claims.
std::optional<Web> find_web(Value* alloca, const Alignment& alignment) {
  Web web{.pointers = {alloca}};
  std::set<const Value*> members{alloca};
  std::vector<const Value*> mixers;
  for (size_t next = 0; next < web.pointers.size(); ++next) {
    for (const auto [user, index] : web.pointers[next]->uses()) {
      if ((user->is(Op::Load) || user->is(Op::Store)) && index == 0) {
        if (1U << alignment.zeros(web.pointers[next]) < accessed_type(user).element_size())
          return std::nullopt;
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

// Calls `clear` for each of `count` pieces of a variable.
void clear_pieces(Builder& b, uint64_t count, const std::function<void(Value*)>& clear) {
  constexpr uint64_t most_without_loop = 4;
  if (count > most_without_loop) {
    b.for_range(b.constant(i64, 0), b.constant(i64, count), b.constant(i64, 1), clear);
    return;
  }
  for (uint64_t index = 0; index < count; ++index) clear(b.constant(i64, index));
}

// The variable is cut into granules as large as its largest access. Each granule is followed by the
// same granule of the other slots.
void interleave(Builder& start, const Web& web, PrivateMemory& memory) {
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

  const uint64_t bytes = util::align_up(alloca->attributes.size, granule);
  const uint64_t place = memory.reserve(bytes, granule);
  Value* slots = param(function, ItemParam::Slots);
  clear_pieces(start, bytes <= largest_cleared_variable ? bytes / granule : 0, [&](Value* index) {
    Value* offset = start.mul(start.binary_with(Op::Mul, index, granule), slots);
    start.store(start.ptr_add(memory.address(start, place, granule), offset),
                start.constant(Type::integer(8 * granule), 0));
  });
  for (Value* access : accesses) {
    Builder b(access);
    const uint32_t size = accessed_type(access).size();
    Value* offset = access->operand(0);
    Value* pointer = memory.address(b, place, granule);
    if (size < granule) {
      pointer = b.ptr_add(pointer, b.binary_with(Op::And, offset, granule - 1));
      offset = b.binary_with(Op::And, offset, ~uint64_t{granule - 1});
    }
    access->set_operand(0, b.ptr_add(pointer, b.mul(offset, slots)));
    access->attributes.align = size;
  }
}

// Each slot gets the whole variable in one piece.
void keep_whole(Builder& start, Value* alloca, PrivateMemory& memory) {
  const uint32_t align = alloca->attributes.align;
  const uint64_t size = util::align_up(std::max<uint64_t>(alloca->attributes.size, 1), align);
  Value* pointer = memory.address(start, memory.reserve(size, align), size);
  alloca->replace_and_erase(pointer);
  if (size > largest_cleared_variable) return;
  const uint32_t piece = std::min<uint64_t>(std::bit_floor(size), 64);
  const Type zeros =
      piece < i32.size() ? Type::integer(8 * piece) : i32.with_lanes(piece / i32.size());
  clear_pieces(start, util::divide_up(size, piece), [&](Value* index) {
    Value* offset =
        start.binary_with(Op::UMin, start.binary_with(Op::Mul, index, piece), size - piece);
    start.store(start.ptr_add(pointer, offset), start.constant(zeros, 0), 1);
  });
}

}  // namespace

uint64_t PrivateMemory::reserve(uint64_t size, uint32_t align) {
  const uint64_t place = util::align_up(bytes_per_slot_, align);
  bytes_per_slot_ = place + size;
  return place;
}

Value* PrivateMemory::shared_address(Builder& b, uint64_t place) {
  const Function& function = b.function();
  return b.ptr_add(param(function, ItemParam::PrivateMemory),
                   b.binary_with(Op::Mul, param(function, ItemParam::Slots), place));
}

Value* PrivateMemory::address(Builder& b, uint64_t place, uint64_t size) const {
  Value* piece = shared_address(b, place);
  return b.ptr_add(piece, b.binary_with(Op::Mul, param(b.function(), slot), size));
}

bool lower_allocas(Function& function, PrivateMemory* memory) {
  const std::vector<Value*> allocas = allocas_of(function);
  if (allocas.empty()) return false;
  const Alignment alignment(function);
  std::vector<std::optional<Web>> webs;
  for (Value* alloca : allocas) webs.push_back(find_web(alloca, alignment));

  // A block of its own, since the instruction that comes first now may be replaced.
  Block* body = function.entry();
  Builder start(function.add_block());
  function.set_entry(start.block());
  for (size_t index = 0; index < allocas.size(); ++index) {
    if (webs[index])
      interleave(start, *webs[index], *memory);
    else
      keep_whole(start, allocas[index], *memory);
  }
  start.jump(body);
  return true;
}

}  // namespace indium::nir
