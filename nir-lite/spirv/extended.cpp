// The extended instruction sets: OpenCL.std, and debug information.
#include <spirv/unified1/OpenCL.std.h>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

using namespace OpenCLLIB;

// A letter for the result, and one for each operand:
//   F, I  floats or integers, with as many lanes as the result; an operand may be a scalar too
//   f, i  the same, with any number of lanes
//   n     any numbers              z  one integer
//   T     the result's type        1  the first operand's type
//   p     a pointer                v  nothing
std::string_view signature_of(uint32_t number) {
  // clang-format off
  switch (number) {
    case Atan2: case Atan2pi: case Copysign: case Fdim: case Fmax: case Fmin: case Fmod: case Hypot:
    case Maxmag: case Minmag: case Nextafter: case Pow: case Powr: case Remainder: case Half_divide:
    case Half_powr: case Native_divide: case Native_powr: case FMax_common: case FMin_common:
    case Step: case Cross: return "fTT";
    case Fma: case Mad: case FClamp: case Mix: case Smoothstep: return "fTTT";
    case Fract: case Frexp: case Lgamma_r: case Modf: case Sincos: return "fTp";
    case Remquo: return "fTTp";
    case Ldexp: case Pown: case Rootn: return "fTI";
    case Ilogb: return "iF";
    case Nan: return "fI";
    case Length: case Fast_length: return "ff";
    case Distance: case Fast_distance: return "ff1";
    case SAbs: case UAbs: case Clz: case Ctz: case Popcount: return "iT";
    case SClamp: case UClamp: case SMad_hi: case UMad_hi: case SMad_sat: case UMad_sat: case SMad24:
    case UMad24: return "iTTT";
    case S_Upsample: case U_Upsample: return "iI1";
    case Vloadn: return "nzp";
    case Vload_half: case Vload_halfn: case Vloada_halfn: return "fzp";
    case Vstoren: return "vnzp";
    case Vstore_half: case Vstore_half_r: case Vstore_halfn: case Vstore_halfn_r: case Vstorea_halfn:
    case Vstorea_halfn_r: return "vfzp";
    case Shuffle: return "nnI";
    case Shuffle2: return "nn1I";
    case Printf: return "zp";
    case Prefetch: return "vpz";
    case Bitselect: return "nTTT";
    case Select: return "nTTI";
    default: break;
  }
  // clang-format on
  if (number <= Fast_normalize) return "fT";
  if ((number >= SAbs && number <= UMul24) || (number >= UAbs && number <= UMad_hi)) return "iTT";
  unsupported("instruction ", number, " of OpenCL.std");
}

bool fits(char letter, Type type, Type result, Type first) {
  const bool matches_lanes = type.lanes == result.lanes || !type.is_vector();
  switch (letter) {
    case 'F': return type.is_float() && matches_lanes;
    case 'I': return type.is_int() && matches_lanes;
    case 'f': return type.is_float();
    case 'i': return type.is_int();
    case 'n': return type.is_int() || type.is_float();
    case 'z': return type.is_int() && !type.is_vector();
    case 'T': return type == result || type == result.element();
    case '1': return type == first;
    case 'p': return type.is_pointer() && type.space != Space::Image;
    default: return type.is_void();
  }
}

void check_signature(uint32_t number, Type result, std::span<Value* const> operands) {
  const std::string_view signature = signature_of(number);
  const size_t count = signature.size() - 1;
  bool holds = operands.size() == count || (number == Printf && operands.size() > count);
  for (size_t index = 0; holds && index <= count; ++index)
    holds = fits(signature[index], index == 0 ? result : operands[index - 1]->type, result,
                 operands[0]->type);
  if (number == Cross)
    holds = holds && operands[0]->type.lanes >= 3 && operands[1]->type.lanes >= 3;
  if (!holds) malformed("instruction ", number, " of OpenCL.std has wrong types");
}

// These end in a literal: a number of components or a rounding mode.
bool has_literal(uint32_t number) {
  switch (number) {
    case Vloadn:
    case Vload_halfn:
    case Vloada_halfn:
    case Vstore_half_r:
    case Vstore_halfn_r:
    case Vstorea_halfn_r: return true;
    default: return false;
  }
}

bool is_debug_information(std::string_view set) {
  return set.starts_with("NonSemantic.") || set == "OpenCL.DebugInfo.100" || set == "DebugInfo" ||
         set == "SPIRV.debug";
}

// The non-semantic sets have their own DebugLine, whose numbers are constants, in place of OpLine.
void follow_lines(Body& body, const Instruction& in) {
  constexpr uint32_t debug_line = 103;
  if (in[1] != debug_line) return;
  Source& source = body.source;
  const auto number = [&](size_t index) {
    return static_cast<uint32_t>(integer_constant(source, in[index]));
  };
  // DPC++ may give the name itself in place of a DebugSource.
  const Instruction& file = source.definition(in[2]);
  body.b.line = {source.file(file.opcode == spv::OpString ? in[2] : file[2]), number(3), number(5)};
}

}  // namespace

Value* call_builtin(Body& body, uint32_t number, Type type, std::span<Value* const> operands) {
  check_signature(number, type, operands);
  return body.b.emit(
      Op::Builtin, type, operands,
      {.builtin = static_cast<uint16_t>(number), .relaxed = body.source.options.relaxed_math});
}

Value* read_extended(Body& body, const Instruction& in) {
  constexpr unsigned with_forward_references =
      4433;  // OpExtInstWithForwardRefsKHR: debug information.
  if (static_cast<unsigned>(in.opcode) == with_forward_references) return nothing(body.b);
  if (in.opcode != spv::OpExtInst) return nullptr;
  const std::string_view set = body.source.string(in[0]);
  if (set.starts_with("NonSemantic.Shader.DebugInfo.")) follow_lines(body, in);
  if (is_debug_information(set)) return nothing(body.b);
  if (set != "OpenCL.std") unsupported("the instruction set ", set);
  const uint32_t number = in[1];
  const size_t count = in.from(has_literal(number) ? 3 : 2).size();
  std::vector<Value*> operands;
  for (const Id id : in.from(2).first(count)) {
    const uint32_t odd_width = body.source.type_of(id).odd_width;
    if (odd_width != 0 && number != Printf)
      unsupported("instruction ", number, " of OpenCL.std on ", odd_width, " bits");
    // No conversion takes more than 64 bits, so `%lld` prints the lower half of a long long.
    operands.push_back(odd_width != 0 ? body.b.extract(body.value(id), 0) : body.value(id));
  }
  Value* result = call_builtin(body, number, body.result_type(in).value, operands);
  if (has_literal(number)) result->literals = {in.operands.back()};
  return result;
}

}  // namespace indium::nir::spirv
