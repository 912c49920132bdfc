// Variables, loads, stores, copies and address arithmetic.
#include <algorithm>
#include <bit>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/builtin_variables.hpp"
#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/limbs.hpp"
#include "nir-lite/spirv/source_facts.hpp"

namespace indium::nir::spirv {
namespace {

const TypeInfo& pointee_of(Body& body, Id pointer) {
  return body.source.pointee(body.source.type_of(pointer));
}

// 0 when the pointee's type tells.
uint32_t known_alignment(Body& body, Id pointer) {
  if (const uint32_t stated = body.source.decorations(pointer).align) return stated;
  const auto reduced = body.reduced_alignment.find(pointer);
  return reduced != body.reduced_alignment.end() ? reduced->second : 0;
}

// Reads the memory operands at `index`, if there are any, and moves past them.
Attributes access_to(Body& body, Id pointer, const Instruction& in, size_t& index) {
  const uint32_t mask = index < in.size() ? in[index++] : 0;
  Attributes access{.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0};
  if ((mask & spv::MemoryAccessAlignedMask) != 0) access.align = in[index++];
  // These name an ID each: scopes of the Vulkan memory model, and lists of what may alias.
  index += std::popcount(
      mask & (spv::MemoryAccessMakePointerAvailableMask | spv::MemoryAccessMakePointerVisibleMask |
              spv::MemoryAccessAliasScopeINTELMaskMask | spv::MemoryAccessNoAliasINTELMaskMask));
  access.is_volatile |= body.source.decorations(pointer).is_volatile;
  if (access.align == 0) access.align = known_alignment(body, pointer);
  if (access.align == 0) access.align = pointee_of(body, pointer).align;
  if (!std::has_single_bit(access.align)) malformed("an alignment of ", access.align);
  return access;
}

Value* variable(Body& body, const Instruction& in) {
  const TypeInfo& type = body.source.pointee(body.result_type(in));
  const uint32_t align = std::max(type.align, body.source.decorations(in.result).align);
  Value* address = body.b.alloca_bytes(type.size, align);
  name_variable(body.source, in.result, *address);
  if (in.size() > 1) body.store(type, address, body.value(in[1]));
  return address;
}

Value* load(Body& body, const Instruction& in) {
  const TypeInfo& type = body.result_type(in);
  if (const std::optional<uint32_t> builtin = body.source.decorations(in[0]).builtin)
    return read_builtin_variable(body.b, *builtin, type.value);
  size_t next = 1;
  return body.load(type, checked_address(body, in[0]), access_to(body, in[0], in, next));
}

void store(Body& body, const Instruction& in) {
  size_t next = 2;
  Value* pointer = checked_address(body, in[0]);
  body.store(body.source.type_of(in[1]), pointer, body.value(in[1]),
             access_to(body, in[0], in, next));
}

void copy_memory(Body& body, const Instruction& in) {
  const bool is_sized = in.opcode == spv::OpCopyMemorySized;
  Value* bytes = is_sized ? body.b.resize(body.value(in[2]), i64)
                          : body.b.constant(i64, pointee_of(body, in[0]).size);
  const size_t first = is_sized ? 3 : 2;
  size_t next = first;
  Attributes access = access_to(body, in[0], in, next);
  if (next >= in.size()) next = first;  // One set of operands serves both pointers.
  const Attributes read = access_to(body, in[1], in, next);
  access.align = std::min(access.align, read.align);
  access.is_volatile |= read.is_volatile;
  Value* to = body.value(in[0]);
  body.copy(to, body.value(in[1]), bytes, access, copied_type(body, in));
}

// Adds the constant parts last, so that neighbouring members share the rest of their address.
class AccessChain {
 public:
  AccessChain(Builder& b, Value* base, bool in_bounds)
      : b_(b), pointer_(base), in_bounds_(in_bounds) {}

  void add_bytes(uint64_t bytes) { constant_ += bytes; }
  void add_elements(Value* index, uint64_t stride) {
    if (!index->type.is_int() || index->type.is_vector()) malformed("an index is not an integer");
    if (const std::optional<uint64_t> bits = index->constant_bits())
      return add_bytes(sign_extend(*bits, index->type.bits) * stride);
    Value* bytes = b_.resize(index, i64, true);
    if (stride != 1)
      bytes =
          b_.emit(Op::Mul, i64, {bytes, b_.constant(i64, stride)}, {.no_signed_wrap = in_bounds_});
    pointer_ = b_.ptr_add(pointer_, bytes);
  }
  Value* finish() { return b_.ptr_offset(pointer_, constant_); }

 private:
  Builder& b_;
  Value* pointer_;
  uint64_t constant_ = 0;
  bool in_bounds_;
};

Value* index_value(Body& body, Id index) {
  const uint32_t width = body.source.type_of(index).odd_width;
  if (width == 0) return body.value(index);
  return Limbs(body.b, body.value(index), width).resized(64, true).value(i64);
}

// In a constant, LLVM's back end writes an offset in bytes as an index into the variable's own
// type.
bool is_byte_offset(Body& body, const Instruction& in) {
  return is_from_llvm_back_end(body.source.generator) && in.size() == 3 &&
         body.source.definition(in.result).opcode == spv::OpSpecConstantOp &&
         pointee_of(body, in.result).value == i8 && body.value(in[1])->constant_bits() == 0U;
}

Value* access_chain(Body& body, const Instruction& in, bool has_element, bool in_bounds) {
  if (has_element && is_byte_offset(body, in))
    return body.b.ptr_add(body.value(in[0]), body.b.resize(body.value(in[2]), i64, true));
  AccessChain chain(body.b, body.value(in[0]), in_bounds);
  // Without indices both pointers should have one type. Translator 19 leaves out a cast of the base
  // in constant expressions, and only the result tells the stride.
  const bool has_indices = in.size() > (has_element ? 2 : 1);
  const TypeInfo* type = &pointee_of(body, has_indices ? in[0] : in.result);
  uint32_t align = known_alignment(body, in[0]);
  if (align >= type->align) align = 0;
  if (has_element) chain.add_elements(index_value(body, in[1]), type->size);
  for (const Id index : in.from(has_element ? 2 : 1)) {
    if (type->packed) align = 1;
    if (type->element != nullptr) {
      type = type->element;
      chain.add_elements(index_value(body, index), type->size);
    } else {
      const TypeInfo::Member member = type->member(integer_constant(body.source, index));
      type = member.type;
      chain.add_bytes(member.offset);
    }
  }
  if (align != 0 && align < type->align) body.reduced_alignment[in.result] = align;
  return chain.finish();
}

Value* pointer_difference(Body& body, const Instruction& in) {
  Builder& b = body.b;
  Value* end = b.convert(Op::PtrToInt, body.value(in[0]), i64);
  Value* bytes = b.sub(end, b.convert(Op::PtrToInt, body.value(in[1]), i64));
  Value* elements = b.binary_with(Op::SDiv, bytes, pointee_of(body, in[0]).size);
  return b.resize(elements, body.result_type(in).value, true);
}

}  // namespace

Value* read_memory(Body& body, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable: return variable(body, in);
    case spv::OpLoad: return load(body, in);
    case spv::OpStore: store(body, in); return nothing(body.b);
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized: copy_memory(body, in); return nothing(body.b);
    case spv::OpAccessChain: return access_chain(body, in, false, false);
    case spv::OpInBoundsAccessChain: return access_chain(body, in, false, true);
    case spv::OpPtrAccessChain: return access_chain(body, in, true, false);
    case spv::OpInBoundsPtrAccessChain: return access_chain(body, in, true, true);
    case spv::OpPtrDiff: return pointer_difference(body, in);
    case spv::OpSizeOf:
      return body.b.constant(body.result_type(in).value, pointee_of(body, in[0]).size);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
