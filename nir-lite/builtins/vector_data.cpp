// vload, vstore, shuffle and prefetch.
#include <bit>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;

// The vloada and vstorea forms give three elements the room of four.
Value* address(const Call& call, size_t offset_index, Type type) {
  const bool aligned = call.id() >= Vloada_halfn;
  const unsigned stride = aligned ? std::bit_ceil(type.size()) : type.size();
  const Expr bytes = call[offset_index].as_unsigned().to(i64) * stride;
  return call.builder.ptr_add(call[offset_index + 1].value(), bytes.value());
}

Expr load(const Call& call, Type element) {
  const Type type = call.type().with_element(element);
  return {call.builder, call.builder.load(type, address(call, 0, type))};
}

Expr store(const Call& call, Expr data) {
  call.builder.store(address(call, 1, data.type()), data.value());
  return {call.builder, call.builder.undef(void_type)};
}

Expr store_half(const Call& call) {
  const std::vector<uint64_t>& literals = call.instruction.literals;
  // SPIR-V numbers its rounding modes as Rounding does.
  const auto rounding = static_cast<Rounding>(literals.empty() ? 0 : literals[0] & 3);
  return store(call, convert(call[0], f16, {.rounding = rounding}));
}

// A lane chosen at run time costs a select for each candidate, so long vectors go through memory.
Expr shuffle_by_variables(Expr source, Expr indices) {
  Builder& builder = source.builder();
  const Type element = source.type().element();
  Value* table = nullptr;
  if (source.type().lanes > 4) {
    table = builder.alloca_bytes(source.type().size(), element.size());
    builder.store(table, source.value());
  }
  std::vector<Value*> picked;
  for (unsigned lane = 0; lane < indices.type().lanes; ++lane) {
    const Expr index = indices[lane];
    picked.push_back(
        table != nullptr
            ? builder.load(element,
                           builder.ptr_add(table, (index.to(i64) * element.size()).value()))
            : builder.emit(Op::Extract, element, {source.value(), index.value()}));
  }
  return source.with(builder.compose(picked));
}

Expr shuffle(Expr source, Expr mask) {
  const unsigned last = std::bit_floor(source.type().lanes) - 1U;
  if (!mask.value()->is(Op::Constant)) return shuffle_by_variables(source, mask.to(i32) & last);
  std::vector<uint64_t> lanes;
  for (unsigned lane = 0; lane < mask.type().lanes; ++lane)
    lanes.push_back(mask.value()->lane_bits(lane) & last);
  return source.swizzle(std::move(lanes));
}

}  // namespace

Expansion expand_vector_data(const Call& call) {
  switch (call.id()) {
    case Vloadn: return load(call, call.type().element());
    case Vstoren: return store(call, call[0]);
    case Vload_half:
    case Vload_halfn:
    case Vloada_halfn: return load(call, f16);
    case Vstore_half:
    case Vstore_half_r:
    case Vstore_halfn:
    case Vstore_halfn_r:
    case Vstorea_halfn:
    case Vstorea_halfn_r: return store_half(call);
    case Shuffle: return shuffle(call[0], call[1]);
    case Shuffle2: return shuffle(compose({call[0], call[1]}), call[2]);
    case Prefetch: return Expr(call.builder, call.builder.undef(void_type));
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
