// Brings the vector ALU's encodings (plain, VOP3, SDWA, DPP, packed, mixed and dual) into one form.
#include <algorithm>

#include "tests/sim/amdgpu/vector.hpp"

namespace indium::sim::amdgpu {
namespace {

using Kind = Operand::Kind;
using Rest = VectorInstruction::Rest;
using Rename = std::pair<std::string_view, std::string_view>;

constexpr Rename other_names[] = {
    {"_nc_", "_"},
    {"add_co_ci", "addc_co"},
    {"sub_co_ci", "subb_co"},
    {"subrev_co_ci", "subbrev_co"},
    {"clz_i32_u32", "ffbh_u32"},
    {"cls_i32", "ffbh_i32"},
    {"ctz_i32_b32", "ffbl_b32"},
    {"cvt_floor", "cvt_flr"},
    {"cvt_nearest", "cvt_rpi"},
    {"pk_rtz", "pkrtz"},
    {"dx9_zero", "legacy"},
    {"rcp_iflag", "rcp"},
    {"fmaak", "fma"},
    {"fmamk", "fma"},
    {"madak", "mad"},
    {"madmk", "mad"},
};

// Their destination is their last source too.
constexpr Rename accumulating[] = {
    {"fmac_", "fma_"},     {"mac_", "mad_"},    {"dot2c_", "dot2_"},
    {"dot2acc_", "dot2_"}, {"dot4c_", "dot4_"},
};

// In this order, a comparison's position is its set of relations.
constexpr std::string_view comparisons[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                            "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};

constexpr Part low_half{0, 16}, high_half{16, 16};

Part half(unsigned selectors, unsigned index) {
  return field(selectors, index) ? high_half : low_half;
}

Operand constant(u64 value) { return {.kind = Kind::Constant, .value = value}; }

class Decoder {
 public:
  explicit Decoder(Syntax& syntax) : syntax_(syntax), name_(syntax.name) {
    remove_prefix(name_, "v_");
    is_dual_ = remove_prefix(name_, "dual_");
    is_packed_ = remove_prefix(name_, "pk_");
    is_short_ = !is_dual_ && !field(syntax.words[0], 31);
    for (const auto& [other, name] : other_names) replace(name_, other, name);
    for (const auto& [other, name] : accumulating) accumulates_ |= replace(name_, other, name);
    is_reversed_ = replace(name_, "subrev", "sub") || replace(name_, "subbrev", "subb");
    is_legacy_ = name_.ends_with("16") && replace(name_, "_legacy", "");
    read_mixed_name();
    read_comparison_name();
    base_.operation = find_integer_operation(name_);
    if (base_.operation == nullptr) base_.operation = find_float_operation(name_);
  }

  // One instruction, two for packed halves, or none if the name is unknown.
  std::vector<VectorInstruction> decode() {
    if (base_.operation == nullptr) return {};
    read_operands();
    base_.clamp = syntax_.take_flag("clamp");
    base_.scale = static_cast<double>(syntax_.take_number("mul", 1)) /
                  static_cast<double>(syntax_.take_number("div", 1));
    if (base_.clamp && base_.operation->has_flag && !is_float(base_.operation->result))
      fail("unknown instruction: a clamp with a carry");
    if (syntax_.encoding.ends_with("_dpp")) base_.shuffle = decode_lane_shuffle(syntax_);
    if (is_packed_) return packed_halves();
    if (is_mixed_)
      select_mixed();
    else if (name_.starts_with("dot2_"))
      select_pairs();
    else if (syntax_.encoding == "_sdwa")
      select_parts();
    else
      select_halves();
    return {finished(base_)};
  }

 private:
  void read_mixed_name() {
    const bool low = replace(name_, "_mixlo_", "_mix_"), high = replace(name_, "_mixhi_", "_mix_");
    is_mixed_ = low || high || replace(name_, "_mix_f32", "_f32");
    if (!low && !high) return;
    base_.part = high ? high_half : low_half;
    base_.rest = Rest::Preserved;
  }

  void read_comparison_name() {
    base_.sets_exec = replace(name_, "cmpx_", "cmp_");
    if (!name_.starts_with("cmp_")) return;
    replace(name_, "_ne_", "_lg_");
    replace(name_, "_t_", "_tru_");
    for (unsigned relations = 0; relations < std::size(comparisons); ++relations)
      if (replace(name_, util::concat("_", comparisons[relations], "_"), "_"))
        implied_ = constant(relations);
  }

  // LLVM prints some literals cut short, and others as if they were inline constants.
  void restore_literals(std::vector<Operand>& sources) const {
    if (is_dual_) return;
    for (unsigned i = 0; i < (is_short_ ? 1 : 3) && i < sources.size(); ++i) {
      if (field(syntax_.words[is_short_ ? 0 : 1], i * 9, 9) != 255) continue;
      sources[i].is_literal = true;
      sources[i].value = syntax_.words[syntax_.size / 4 - 1];
    }
  }

  // On gfx11 the top bit of such a register number selects a half. LLVM 15 does not know that, and
  // means a high register, so the bit is a mistake unless the client is known to mean the half.
  void read_short_register(Operand& operand, Type type) const {
    static const bool means_halves = numeric_setting("HIGH_HALVES", 0) != 0;
    if (chip().generation != 11 || !is_short_ || operand.kind != Kind::Vector ||
        type <= Type::Flag || bits_of(type) != 16 || operand.index < 128)
      return;
    if (!means_halves)
      fail("on gfx11 this encoding cannot reach a 16-bit value in v", operand.index);
    operand.index -= 128;
    operand.high_half = true;
  }

  void read_operands() {
    const Operation& operation = *base_.operation;
    auto next = syntax_.operands.begin();
    if (operation.result != Type::None) {
      read_short_register(*next, operation.result);
      base_.destination = *next++;
    }
    if (operation.has_flag && !(base_.sets_exec && chip().generation >= 10))
      base_.flag_destination = *next++;
    for (unsigned i = 0; i < operation.source_count && next + i != syntax_.operands.end(); ++i)
      read_short_register(next[i], operation.sources[i]);
    std::vector<Operand> sources(next, syntax_.operands.end());
    restore_literals(sources);
    printed_sources_ = sources.size();

    if (accumulates_) sources.push_back(base_.destination);
    if (name_ == "dot4_i32_iu8") implied_ = constant(syntax_.take_bits("neg_lo"));
    if (implied_) sources.push_back(*implied_);
    if (sources.size() < operation.source_count && operation.sources[sources.size()] == Type::Flag)
      sources.push_back({.kind = Kind::Scalar, .index = vcc_register, .count = 2});
    if (sources.size() != operation.source_count) fail("unknown instruction form");
    for (unsigned i = 0; i < sources.size(); ++i)
      base_.sources[i] = {sources[i], operation.sources[i]};
  }

  // gfx9 kept the old way of zeroing the other half for the instructions that gfx8 had.
  bool preserves_other_half() const {
    if (chip().generation >= 10) return true;
    if (is_legacy_) return false;
    for (std::string_view prefix :
         {"mad_", "fma_", "div_fixup", "min3", "max3", "med3", "add_i16", "sub_i16"})
      if (name_.starts_with(prefix)) return true;
    return false;
  }

  // LLVM prints no op_sel for the 16-bit instructions that it never gives one.
  unsigned unprinted_selectors() const {
    const auto is_half_word = [](Type type) { return type > Type::Flag && bits_of(type) == 16; };
    const Operation& operation = *base_.operation;
    const bool has_field = chip().generation >= 10 && !is_short_ && !is_dual_ &&
                           (is_half_word(operation.result) ||
                            (chip().generation == 11 && is_half_word(operation.sources[0])));
    return has_field ? field(syntax_.words[0], 11, 4) : 0;
  }

  void select_halves() {
    const unsigned selectors = syntax_.take_bits("op_sel", unprinted_selectors());
    for (unsigned i = 0; i < printed_sources_; ++i) {
      Source& source = base_.sources[i];
      if (field(selectors, i) || source.operand.high_half) source.part = high_half;
    }
    const Type result = base_.operation->result;
    if (result == Type::None || bits_of(result) != 16) return;
    const bool is_high = selectors >> printed_sources_ != 0 || base_.destination.high_half;
    base_.part = is_high ? high_half : low_half;
    base_.rest = is_high || preserves_other_half() ? Rest::Preserved : Rest::Zeroed;
    if (accumulates_) base_.sources[2].part = base_.part;
  }

  Part take_part(std::string_view modifier) {
    const std::string name = syntax_.take(modifier).value_or("DWORD");
    if (name == "DWORD") return {};
    const unsigned count = name.starts_with("BYTE") ? 8 : 16;
    return {(name.back() - '0') * count, count};
  }

  void select_parts() {
    base_.sources[0].part = take_part("src0_sel");
    base_.sources[1].part = take_part("src1_sel");
    base_.part = take_part("dst_sel");
    const std::optional<std::string> rest = syntax_.take("dst_unused");
    base_.rest = rest == "UNUSED_PRESERVE" ? Rest::Preserved
                 : rest == "UNUSED_SEXT"   ? Rest::SignExtended
                                           : Rest::Zeroed;
  }

  void select_mixed() {
    const unsigned selectors = syntax_.take_bits("op_sel"), halves = syntax_.take_bits("op_sel_hi");
    for (unsigned i = 0; i < printed_sources_; ++i) {
      base_.sources[i].is_widened_half = field(halves, i);
      if (field(halves, i)) base_.sources[i].part = half(selectors, i);
    }
  }

  void select_pairs() {
    const unsigned low = syntax_.take_bits("op_sel"), high = syntax_.take_bits("op_sel_hi", 7);
    const unsigned negated = syntax_.take_bits("neg_lo"),
                   high_negated = syntax_.take_bits("neg_hi");
    for (unsigned i = 0; i < 2; ++i) {
      Source& source = base_.sources[i];
      source.pair = {half(low, i).first, half(high, i).first};
      source.pair_signs = field(negated, i) << 15 | field(high_negated, i) << 31;
      if (source.operand.real) source.operand = constant(source.operand.as(Type::F16).value);
    }
    base_.sources[2].operand.negate = field(negated, 2);
  }

  std::vector<VectorInstruction> packed_halves() {
    std::vector<VectorInstruction> halves;
    for (const bool is_high : {false, true}) {
      const unsigned selectors =
          is_high ? syntax_.take_bits("op_sel_hi", 7) : syntax_.take_bits("op_sel");
      const unsigned negated = syntax_.take_bits(is_high ? "neg_hi" : "neg_lo");
      VectorInstruction instruction = base_;
      instruction.part = is_high ? high_half : low_half;
      instruction.rest = Rest::Preserved;
      for (unsigned i = 0; i < base_.operation->source_count; ++i) {
        instruction.sources[i].part = half(selectors, i);
        instruction.sources[i].operand.negate = field(negated, i);
      }
      halves.push_back(finished(instruction));
    }
    return halves;
  }

  VectorInstruction finished(VectorInstruction instruction) const {
    for (Source& source : instruction.sources)
      source.operand = source.operand.as(source.is_widened_half ? Type::F16 : source.type);
    if (is_reversed_) {
      std::swap(instruction.sources[0], instruction.sources[1]);
      if (instruction.shuffle) instruction.shuffle->slot = 1;
    }
    return instruction;
  }

  Syntax& syntax_;
  std::string name_;
  VectorInstruction base_;
  std::optional<Operand> implied_;  // a last source that the name or a modifier gives
  unsigned printed_sources_ = 0;
  bool is_dual_, is_packed_, is_short_, is_reversed_, is_legacy_;
  bool is_mixed_ = false, accumulates_ = false;
};

}  // namespace

Action decode_vector(std::span<Syntax> parts) {
  std::vector<VectorInstruction> all;
  for (Syntax& part : parts) {
    if (!part.name.starts_with("v_")) return {};
    const std::vector<VectorInstruction> decoded = Decoder(part).decode();
    if (decoded.empty()) return {};
    all.insert(all.end(), decoded.begin(), decoded.end());
  }
  if (all.size() == 1) return [only = all[0]](Wave& wave) { execute(wave, only); };
  return [all](Wave& wave) { execute(wave, all[0], all[1]); };
}

}  // namespace indium::sim::amdgpu
