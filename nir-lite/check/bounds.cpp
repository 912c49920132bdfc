// Each access is made only if it is inside its object:
//
//   %v = load %p    =>    %ok = %p.before + %p.offset < %p.readable - 3
//                         if (likely(%ok)) %v = load %p; else { report; %v = 0; }
#include <algorithm>

#include "nir-lite/builtins/texel.hpp"
#include "nir-lite/check/checking.hpp"

namespace indium::nir::check {
namespace {

using abi::SiteKind;
using builtins::apply;
using builtins::branch;
using builtins::constant;

// The one subscript of a whole variable tells no more than its offset.
std::vector<const Value*> subscripts_of(const Access& access, const Provenance& from) {
  std::vector<const Value*> subscripts;
  const std::optional<uint64_t> size = access.size->constant_bits();
  for (const Value* pointer = access.pointer; pointer->is(Op::InArray);
       pointer = pointer->operand(0))
    if (!size || from.readable->constant_bits() != *size * pointer->operand(2)->lane_bits(0))
      subscripts.push_back(pointer);
  return subscripts;
}

Expr is_in_array(Builder& b, const Value& subscript) {
  return Expr(b, subscript.operand(1)).as_unsigned() < Expr(b, subscript.operand(2));
}

bool is_always_inside(const Access& access, const Provenance& from) {
  const std::optional<uint64_t> offset = from.offset->constant_bits();
  const std::optional<uint64_t> size = access.size->constant_bits();
  const std::optional<uint64_t> limit =
      (access.writes ? from.writable : from.readable)->constant_bits();
  return offset && size && limit && *size <= *limit && *offset <= *limit - *size &&
         *offset % access.align == 0;
}

// All but the last comparison and the test of the offset's low bits stays out of loops.
Expr is_inside(Builder& b, const Access& access, const Provenance& from) {
  const Expr offset = Expr(b, from.offset).as_unsigned(), size = offset.with(access.size);
  Expr limit = offset.with(access.writes ? from.writable : from.readable);
  const uint64_t low_bits = access.align - 1;
  if (from.root == nullptr || from.root->is(Op::Param))
    limit = select((offset.with(from.start) & low_bits) == 0, limit, 0);
  const Expr fits = offset + offset.with(from.before) < apply(Op::USubSat, {limit, size - 1}) &&
                    (offset & low_bits) == 0;
  return access.size->is(Op::Constant) ? fits : fits || size == 0;
}

Expr ask_host(Checking& c, Builder& b, const Value& instruction, const Access& access) {
  const Provenance& from = c.pointers.of(access.pointer);
  const Expr size = min(Expr(b, access.size).as_unsigned(), UINT32_MAX);
  return c.sites.call(b, c.site_of(SiteKind::Doubt, instruction, access),
                      {pair({b, from.object}, size), {b, from.start}, {b, from.offset}}) != 0;
}

// Only where the host has no part does the answer stay the same for work-items that share an
// address.
void add_conditions(Checking& c, Builder& b, const Value& instruction, const Access& access) {
  const auto add = [&](Expr condition) {
    Value*& all = c.allowed[&instruction];
    all = all != nullptr ? b.binary(Op::And, all, condition.value()) : condition.value();
  };
  const Provenance& from = c.pointers.of(access.pointer);
  if ((from.spaces & InUnknownObject) != 0)
    add(branch(
        is_inside(b, access, from), [&] { return constant(b, boolean, 1); },
        [&] { return ask_host(c, b, instruction, access); }));
  else if (!is_always_inside(access, from))
    add(is_inside(b, access, from));
  for (const Value* subscript : subscripts_of(access, from)) add(is_in_array(b, *subscript));
}

// `is_guilty` if nothing else can be why the instruction is skipped.
void complain(Checking& c, Builder& b, const Value& instruction, const Access& access,
              bool is_guilty) {
  const Provenance& from = c.pointers.of(access.pointer);
  const std::vector<const Value*> subscripts = subscripts_of(access, from);
  const auto of_object = [&] { ask_host(c, b, instruction, access); };
  const auto of_subscripts = [&] {
    abi::Site site = c.site_of(SiteKind::Index, instruction, access);
    site.variable = from.name;
    for (const Value* subscript : subscripts)
      c.sites.call_if(!is_in_array(b, *subscript), site,
                      {{b, subscript->operand(1)}, {b, subscript->operand(2)}});
  };
  if ((from.spaces & InUnknownObject) != 0 || is_always_inside(access, from))
    return of_subscripts();
  if (is_guilty && subscripts.empty()) return of_object();
  b.if_else(
      is_inside(b, access, from).value(), [&] { return of_subscripts(), nullptr; },
      [&] { return of_object(), nullptr; });
}

// The image's own code keeps the access inside.
void check_texel(Checking& c, Builder& b, const Value& instruction) {
  const Texel texel = find_texel(b, instruction);
  const auto& [x, y, z] = texel.position;
  c.sites.call_if(texel.is_outside,
                  {.kind = SiteKind::Texel,
                   .flags = instruction.is(Op::ImageWrite) ? abi::Site::Writes : abi::Site::Plain},
                  {pair({b, c.pointers.of(instruction.operand(0)).object}, x), pair(y, z)});
}

}  // namespace

std::vector<Access> accesses_of(const Value& instruction) {
  if (!instruction.is(Accesses)) return {};
  Value* pointer = instruction.operand(0);
  const uint32_t align = std::max(instruction.attributes.align, 1U);
  if (instruction.is(Op::FillMemory)) return {{pointer, instruction.operand(2), align, true}};
  if (instruction.is(Op::CopyMemory))
    return {{instruction.operand(1), instruction.operand(2), align, false},
            {pointer, instruction.operand(2), align, true}};
  const Type type = instruction.type.is_void() ? instruction.operand(1)->type : instruction.type;
  return {{pointer, instruction.block()->function().constant(i64, type.size()),
           instruction.is(AtomicAccess) ? type.size() : align,
           !instruction.is(Op::Load) && !instruction.is(Op::AtomicLoad)}};
}

// In OpenCL 1.x a volatile load is the only atomic one.
abi::Site Checking::site_of(SiteKind kind, const Value& instruction, const Access& access) const {
  const bool is_atomic = instruction.is(AtomicAccess) ||
                         (instruction.is(Op::Load) && instruction.attributes.is_volatile);
  return {.kind = kind,
          .flags = static_cast<uint8_t>(
              (access.writes ? abi::Site::Writes : abi::Site::Plain) |
              (is_atomic ? abi::Site::IsAtomic : abi::Site::Plain) |
              (asynchronous.contains(&instruction) ? abi::Site::IsAsynchronous : abi::Site::Plain)),
          .align = static_cast<uint16_t>(std::min(access.align, abi::max_alignment))};
}

Value* Checking::if_allowed(Builder& b, const Value& instruction, const Builder::Arm& body,
                            const std::function<void()>& otherwise) const {
  if (allowed[&instruction] == nullptr) return body();
  Value* result = nullptr;
  return b.if_else(
      b.unary(Op::Likely, allowed[&instruction]), [&] { return result = body(); },
      [&] {
        if (otherwise) otherwise();
        return result != nullptr ? b.constant(result->type, 0) : nullptr;
      });
}

Texel find_texel(Builder& b, const Value& instruction) {
  using abi::ImageKind;
  const builtins::ImageFields image(b, instruction.operand(0));
  const ImageKind kind = instruction.attributes.image;
  const bool is_array = kind == ImageKind::LineArray || kind == ImageKind::PlaneArray;
  const bool is_line =
      kind == ImageKind::Buffer || kind == ImageKind::Line || kind == ImageKind::LineArray;
  const bool writes = instruction.is(Op::ImageWrite);
  const Expr coordinate(b, instruction.operand(1)), zero = constant(b, i32, 0);
  const Expr sampler =
      !writes && instruction.operands().size() > 2 ? zero.with(instruction.operand(2)) : zero;
  const auto index = [&](unsigned lane, unsigned axis) {
    if (!coordinate.type().is_float()) return coordinate[lane].to(i32);
    const Expr scale = select((sampler & abi::sampler::normalized_coordinates) != 0,
                              image.extent(axis).to(f32), 1);
    const Expr texels = coordinate[lane].to(f32) * scale;
    // The far edge itself is inside.
    return select(texels == image.extent(axis).to(f32), image.extent(axis) - 1,
                  floor(clamp(texels, -0x1p30, 0x1p30)).to(i32));
  };
  std::array<Expr, 3> position = {index(0, 0), is_line ? zero : index(1, 1), zero};
  if (is_array && !writes) {
    const Expr layer = coordinate[is_line ? 1 : 2];
    position[2] = clamp(
        layer.type().is_float() ? rint(clamp(layer.to(f32), 0, 0x1p30)).to(i32) : layer.to(i32), 0,
        image.extent(2).as_signed() - 1);
  } else if (is_array || kind == ImageKind::Volume) {
    position[2] = index(is_line ? 1 : 2, 2);
  }
  Expr is_outside = constant(b, boolean, 0);
  for (unsigned axis = 0; axis < position.size(); ++axis)
    is_outside = is_outside || !(position[axis].as_unsigned() < image.extent(axis));
  const auto field = [&](size_t offset) { return image.field(i64, offset); };
  const Expr size = image.format().size().to(i64);
  return {is_outside && (sampler & abi::sampler::address_mask) == abi::sampler::address_none,
          position,
          field(offsetof(abi::ImageDescriptor, address)) + position[0].to(i64) * size +
              position[1].to(i64) * field(offsetof(abi::ImageDescriptor, row_pitch)) +
              position[2].to(i64) * field(offsetof(abi::ImageDescriptor, slice_pitch)),
          size};
}

// A block for each access keeps later splits short.
void find_good_accesses(Checking& c) {
  for (auto at = c.instructions.rbegin(); at != c.instructions.rend(); ++at) {
    Value* instruction = *at;
    Builder b(instruction);
    if (instruction->is(Op::ImageRead) || instruction->is(Op::ImageWrite))
      check_texel(c, b, *instruction);
    for (const Access& access : accesses_of(*instruction))
      add_conditions(c, b, *instruction, access);
    if (instruction->is(Accesses)) b.jump(b.split());
  }
}

void skip_bad_accesses(Checking& c) {
  for (auto at = c.instructions.rbegin(); at != c.instructions.rend(); ++at) {
    Value* instruction = *at;
    if (c.allowed[instruction] == nullptr) continue;
    Builder b(instruction);
    const auto make = [&] {
      Value* copy = b.insert(c.kernel.create_like(*instruction));
      copy->set_operands(instruction->operands());
      return copy->type.is_void() ? nullptr : copy;
    };
    Value* result = c.if_allowed(b, *instruction, make, [&] {
      const std::vector<Access> accesses = accesses_of(*instruction);
      for (const Access& access : accesses)
        complain(c, b, *instruction, access, accesses.size() == 1);
    });
    if (result != nullptr) instruction->replace_uses_with(result);
    instruction->erase();
  }
}

}  // namespace indium::nir::check
