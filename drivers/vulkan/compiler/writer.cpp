// Modes, merges, arithmetic and the work-item's place.
#include "drivers/vulkan/compiler/writer.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <algorithm>

#include "drivers/vulkan/compiler/memory_writer.hpp"
#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/ir/validate.hpp"
#include "nir-lite/spirv/write_lane.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using spirv::look_up;

// The oldest headers that we build with lack it.
constexpr auto maximally_reconverges = static_cast<spv::ExecutionMode>(6023);

// clang-format off
constexpr std::pair<Op, GLSLstd450> functions[] = {
    {Op::SMin, GLSLstd450SMin}, {Op::SMax, GLSLstd450SMax}, {Op::UMin, GLSLstd450UMin},
    {Op::UMax, GLSLstd450UMax}, {Op::Abs, GLSLstd450SAbs}, {Op::FAbs, GLSLstd450FAbs},
    {Op::Fma, GLSLstd450Fma}, {Op::Mad, GLSLstd450Fma}, {Op::FMin, GLSLstd450NMin},
    {Op::FMax, GLSLstd450NMax}, {Op::Sqrt, GLSLstd450Sqrt}, {Op::Floor, GLSLstd450Floor},
    {Op::Ceil, GLSLstd450Ceil}, {Op::RoundToZero, GLSLstd450Trunc},
    {Op::RoundToEven, GLSLstd450RoundEven},
};

constexpr std::pair<Native, GLSLstd450> native_functions[] = {
    {Native::InverseRoot, GLSLstd450InverseSqrt}, {Native::Exp2, GLSLstd450Exp2},
    {Native::Log2, GLSLstd450Log2}, {Native::Sin, GLSLstd450Sin}, {Native::Cos, GLSLstd450Cos},
};
// clang-format on

// GPUs compute these on two halves at once.
bool takes_pairs(const Value& value) {
  return value.type.element() == f16 && value.type.lanes % 2 == 0 &&
         (value.is(Op::FAdd) || value.is(Op::FSub) || value.is(Op::FMul) || value.is(Op::Fma) ||
          value.is(Op::Mad));
}

// A change of sign is left free to become part of its user.
bool must_stay_exact(const Value& value) {
  if (value.attributes.relaxed || value.is(Op::Select) || value.is(Op::FNeg) || value.is(Op::FAbs))
    return false;
  return value.type.is_float() || value.operand(0)->type.is_float();
}

class Writer final : MemoryWriter {
 public:
  Writer(const Function& kernel, const Structure& structure, const Target& target)
      : MemoryWriter(kernel, structure.order, target), structure_(structure) {}

  Words write() {
    set_modes();
    out_.start_kernel({});
    write_blocks();
    return out_.finish("main");
  }

 private:
  void set_modes() {
    const Id one = out_.constant(i32, 1);
    const Id size = out_.declare_new(spv::OpSpecConstantComposite, out_.type(i32.with_lanes(3)),
                                     {spec_constant(GroupItems), one, one});
    out_.decorate(size, spv::DecorationBuiltIn, {spv::BuiltInWorkgroupSize});
    out_.execution_mode(spv::ExecutionModeLocalSize, {1, 1, 1});
    set_float_mode(target_.signed_zeros, spv::CapabilitySignedZeroInfNanPreserve,
                   spv::ExecutionModeSignedZeroInfNanPreserve);
    set_float_mode(target_.subnormals, spv::CapabilityDenormPreserve,
                   spv::ExecutionModeDenormPreserve);
    set_float_mode(target_.nearest_even, spv::CapabilityRoundingModeRTE,
                   spv::ExecutionModeRoundingModeRTE);
    if (!target_.reconverges) return;
    out_.require("SPV_KHR_maximal_reconvergence");
    out_.execution_mode(maximally_reconverges);
  }

  void set_float_mode(uint32_t widths, spv::Capability capability, spv::ExecutionMode mode) {
    for (const uint32_t width : {16, 32, 64}) {
      if ((widths & width) == 0) continue;
      out_.require(capability);
      out_.execution_mode(mode, {width});
    }
  }

  Lanes write_instruction(const Value& value) override {
    if (value.is(Terminator)) write_merge(*value.block());
    if (takes_pairs(value)) return in_pairs(value);
    const unsigned axis = value.attributes.axis;
    switch (value.op) {
      case Op::Call: return {call_native(value)};
      case Op::Bitcast: return bitcast_in_steps(value);
      case Op::EnqueuedLocalSize:
        return widened(spec_constant(static_cast<SpecConstant>(GroupWidth + axis)));
      case Op::LocalLinearId: return widened(read_builtin(spv::BuiltInLocalInvocationIndex, i32));
      case Op::GroupId: return widened(read_axis(spv::BuiltInWorkgroupId, axis));
      case Op::GroupCount: return widened(read_axis(spv::BuiltInNumWorkgroups, axis));
      case Op::Clock:
        out_.require(spv::CapabilityShaderClockKHR, "SPV_KHR_shader_clock");
        return {out_.emit(spv::OpReadClockKHR, i64, {out_.constant(i32, spv::ScopeDevice)})};
      case Op::SubGroupId:
        out_.require(spv::CapabilityGroupNonUniform);
        return widened(read_builtin(spv::BuiltInSubgroupId, i32));
      default: return MemoryWriter::write_instruction(value);
    }
  }

  void write_merge(const Block& block) {
    const Block* merge = structure_.merge[&block];
    if (const Block* latch = structure_.latch[&block])
      out_.statement(spv::OpLoopMerge, {labels_[merge], labels_[latch], spv::LoopControlMaskNone});
    else if (merge != nullptr)
      out_.statement(spv::OpSelectionMerge, {labels_[merge], spv::SelectionControlMaskNone});
  }

  // A path that structurize has added never uses what it brings, and a zero would take a register.
  Id incoming_lane(const Value& value, unsigned lane) override {
    if (!value.is(Op::Undef)) return lanes_of(&value)[lane];
    return out_.declare(spv::OpUndef, out_.type(value.type.element()), {});
  }

  Lanes widened(Id word) { return {out_.emit(spv::OpUConvert, i64, {word})}; }

  Id read_axis(spv::BuiltIn builtin, uint32_t axis) {
    return out_.emit(spv::OpCompositeExtract, i32,
                     {read_builtin(builtin, i32.with_lanes(3)), axis});
  }

  // No vector has eight lanes.
  Lanes bitcast_in_steps(const Value& value) {
    const Type from = value.operand(0)->type;
    const Lanes& source = lanes_of(value.operand(0));
    if (from.bits + value.type.bits != i8.bits + i64.bits) return bitcast(source, from, value.type);
    return bitcast(bitcast(source, from, i32), i32, value.type);
  }

  Id call_native(const Value& call) {
    const auto* name = std::ranges::find_if(
        native_names, [&](std::string_view start) { return call.callee->name.starts_with(start); });
    if (name == std::end(native_names)) spirv::cannot_write(call);
    const Id x = scalar(call, 0);
    if (const auto function = look_up(native_functions, static_cast<Native>(name - native_names)))
      return out_.library_call(*function, call.type, {x});
    const Id one = out_.constant(call.type, float_to_bits(1, call.type.bits));
    return out_.emit(spv::OpFDiv, call.type, {one, x});
  }

  Id exact(Id result) {
    out_.decorate(result, spv::DecorationNoContraction);
    return result;
  }

  Lanes in_pairs(const Value& value) {
    constexpr Type pair = f16.with_lanes(2);
    Lanes lanes;
    for (unsigned lane = 0; lane < value.type.lanes; lane += pair.lanes) {
      Words operands;
      for (const Value* operand : value.operands())
        operands.push_back(pack(lanes_of(operand), lane, pair));
      const spv::Op opcode = value.is(Op::FAdd)   ? spv::OpFAdd
                             : value.is(Op::FSub) ? spv::OpFSub
                                                  : spv::OpFMul;
      unpack(exact(operands.size() == 3 ? out_.library_call(GLSLstd450Fma, pair, operands)
                                        : out_.emit(opcode, pair, operands)),
             pair, lanes);
    }
    return lanes;
  }

  Id write_lane(const Value& value, Words operands) override {
    const Type type = value.type.element();
    if (const auto function = look_up(functions, value.op)) {
      const Id result = out_.library_call(*function, type, std::move(operands));
      return must_stay_exact(value) ? exact(result) : result;
    }
    switch (value.op) {
      case Op::Popcount: return out_.emit(spv::OpBitCount, type, std::move(operands));
      case Op::BitReverse: return out_.emit(spv::OpBitReverse, type, std::move(operands));
      case Op::Clz:  // These two find bit -1 in a zero.
        return out_.emit(
            spv::OpISub, i32,
            {out_.constant(i32, 31), out_.library_call(GLSLstd450FindUMsb, i32, operands)});
      case Op::Ctz:
        return out_.library_call(
            GLSLstd450UMin, i32,
            {out_.constant(i32, 32), out_.library_call(GLSLstd450FindILsb, i32, operands)});
      case Op::SMulHigh: return high_product(spv::OpSMulExtended, type, std::move(operands));
      case Op::UMulHigh: return high_product(spv::OpUMulExtended, type, std::move(operands));
      default: break;
    }
    const Id result = spirv::write_core_lane(out_, value, std::move(operands));
    return must_stay_exact(value) ? exact(result) : result;
  }

  Id high_product(spv::Op opcode, Type type, Words operands) {
    const Id halves = out_.declare(spv::OpTypeStruct, 0, {out_.type(type), out_.type(type)});
    return out_.emit(spv::OpCompositeExtract, type,
                     {out_.emit(opcode, halves, std::move(operands)), 1});
  }

  const Structure& structure_;
};

}  // namespace

std::vector<uint32_t> write_spirv(const Function& kernel, const Structure& structure,
                                  const Target& target) {
  verify(kernel, "before code generation");
  return Writer(kernel, structure, target).write();
}

}  // namespace indium::vulkan
