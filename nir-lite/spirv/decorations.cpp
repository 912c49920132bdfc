#include "nir-lite/spirv/decorations.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

// A local variable wastes up to this much, which every device's local memory can spare.
constexpr uint32_t largest_alignment = 16384;

struct Range {
  uint32_t first;
  uint32_t last = first;
};

// These allow an optimisation, or advise an FPGA's compiler.
constexpr Range hints[] = {
    {spv::DecorationRelaxedPrecision},
    {spv::DecorationAliased},
    {spv::DecorationNonWritable, spv::DecorationUniformId},
    {spv::DecorationFPFastMathMode},
    {spv::DecorationNoContraction},  // Nothing is contracted.
    {spv::DecorationMaxByteOffset},
    {spv::DecorationMaxByteOffsetId},
    {spv::DecorationNonUniform},
    {spv::DecorationRestrictPointer, spv::DecorationAliasedPointer},
    {spv::DecorationReferencedIndirectlyINTEL},
    {spv::DecorationStackCallINTEL},
    {spv::DecorationUserSemantic, spv::DecorationUserTypeGOOGLE},
    {spv::DecorationRegisterINTEL, spv::DecorationForcePow2DepthINTEL},
    {spv::DecorationBurstCoalesceINTEL, spv::DecorationBufferLocationINTEL},  // Aliasing too.
    // Newer than the oldest SPIR-V headers that Indium builds with.
    {6147, 6149},  // HostAccessINTEL to ImplementInCSRINTEL, as they were first numbered.
    {6188, 6191},  // The same.
    {6442, 6443},  // CacheControlLoadINTEL and CacheControlStoreINTEL.
};

Linkage linkage_of(uint32_t type) {
  constexpr uint32_t translators_own = 0x7ffffffe;  // It gives this to its helper functions.
  switch (type) {
    case translators_own: return Linkage::Internal;
    case spv::LinkageTypeExport: return Linkage::Export;
    case spv::LinkageTypeImport: return Linkage::Import;
    case spv::LinkageTypeLinkOnceODR: return Linkage::Mergeable;
    default: malformed("linkage type ", type);
  }
}

Rounding rounding_of(uint32_t mode) {
  switch (mode) {
    case spv::FPRoundingModeRTE: return Rounding::NearestEven;
    case spv::FPRoundingModeRTZ: return Rounding::Zero;
    case spv::FPRoundingModeRTP: return Rounding::Up;
    case spv::FPRoundingModeRTN: return Rounding::Down;
    default: malformed("rounding mode ", mode);
  }
}

}  // namespace

void Decorations::add(const Instruction& in) {
  switch (in[1]) {
    case spv::DecorationLinkageAttributes: {
      size_t next = 0;
      name = in.string(2, &next);
      linkage = linkage_of(in[next]);
      break;
    }
    case spv::DecorationAlignment: add_alignment(in[2]); break;
    case spv::DecorationFuncParamAttr:
      by_value |= in[2] == spv::FunctionParameterAttributeByVal;
      is_restrict |= in[2] == spv::FunctionParameterAttributeNoAlias;
      is_const |= in[2] == spv::FunctionParameterAttributeNoWrite;
      break;
    case spv::DecorationBuiltIn: builtin = in[2]; break;
    case spv::DecorationSpecId: spec_id = in[2]; break;
    case spv::DecorationFPRoundingMode: rounding = rounding_of(in[2]); break;
    case spv::DecorationSaturatedConversion: saturated = true; break;
    case spv::DecorationNoSignedWrap: no_signed_wrap = true; break;
    case spv::DecorationNoUnsignedWrap: no_unsigned_wrap = true; break;
    case spv::DecorationCPacked: packed = true; break;
    case spv::DecorationConstant: is_const = true; break;
    case spv::DecorationRestrict: is_restrict = true; break;
    case spv::DecorationVolatile: is_volatile = true; break;
    default: add_other(in[1]);
  }
}

void Decorations::add_alignment(uint64_t bytes) {
  if (!std::has_single_bit(bytes)) malformed("an alignment of ", bytes);
  if (bytes > largest_alignment)
    unknown = util::concat("an alignment of ", bytes, " bytes; the most is ", largest_alignment);
  else
    align = bytes;
}

void Decorations::add_other(uint32_t decoration) {
  const auto has = [&](Range range) {
    return range.first <= decoration && decoration <= range.last;
  };
  if (unknown.empty() && std::ranges::none_of(hints, has))
    unknown = named(Kind::Decoration, decoration);
}

}  // namespace indium::nir::spirv
