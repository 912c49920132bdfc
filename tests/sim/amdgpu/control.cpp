// Branches, waits, and the instructions that change a wave's modes.
#include <string_view>

#include "tests/sim/amdgpu/wave.hpp"
#include "tests/sim/core/clock.hpp"

namespace indium::sim::amdgpu {
namespace {

// Hints, and waits and invalidations that only order a wave's own accesses, which are never late.
constexpr std::string_view without_effect[] = {
    "s_nop",
    "v_nop",
    "s_delay_alu",
    "s_singleuse_vdst",
    "s_sleep",
    "s_setprio",
    "s_inst_prefetch",
    "s_set_inst_prefetch_distance",
    "s_waitcnt_vscnt",
    "s_waitcnt_expcnt",
    "s_dcache_inv",
    "s_dcache_wb",
    "s_gl1_inv",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
};

Action decode_branch(Syntax& syntax) {
  using Condition = bool (*)(const Wave&);
  constexpr std::pair<std::string_view, Condition> branches[] = {
      {"s_branch", [](const Wave&) { return true; }},
      {"s_cbranch_scc0", [](const Wave& wave) { return !wave.scc; }},
      {"s_cbranch_scc1", [](const Wave& wave) { return wave.scc; }},
      {"s_cbranch_vccz", [](const Wave& wave) { return wave.mask(vcc_register) == 0; }},
      {"s_cbranch_vccnz", [](const Wave& wave) { return wave.mask(vcc_register) != 0; }},
      {"s_cbranch_execz", [](const Wave& wave) { return wave.exec() == 0; }},
      {"s_cbranch_execnz", [](const Wave& wave) { return wave.exec() != 0; }},
  };
  for (const auto& branch : branches) {
    if (syntax.name != branch.first) continue;
    const int64_t distance = static_cast<int16_t>(syntax.take_immediate()) * int64_t{4};
    return [distance, is_taken = branch.second](Wave& wave) {
      if (is_taken(wave)) wave.pc += distance;
    };
  }
  return {};
}

Action decode_call(const Syntax& syntax) {
  const bool swaps = syntax.name == "s_swappc_b64";
  const bool saves = swaps || syntax.name == "s_getpc_b64";
  const bool jumps = swaps || syntax.name == "s_setpc_b64";
  if (!saves && !jumps) return {};
  return [=, link = syntax.operands.front(), target = syntax.operands.back()](Wave& wave) {
    const uint64_t next = jumps ? checked_address(wave.scalar(target)) : wave.pc;
    if (saves) wave.set_scalar(link, sign_extended(wave.pc));
    wave.pc = next;
  };
}

Action decode_wait(Syntax& syntax) {
  uint32_t vector = UINT32_MAX, lds = UINT32_MAX;
  if (syntax.name == "s_waitcnt") {
    vector = syntax.take_number("vmcnt", vector);
    lds = syntax.take_number("lgkmcnt", lds);
    syntax.take("expcnt");
  } else if (syntax.name == "s_waitcnt_vmcnt") {
    vector = syntax.take_immediate();
  } else if (syntax.name == "s_waitcnt_lgkmcnt") {
    lds = syntax.take_immediate();
  } else if (syntax.name == "s_waitcnt_depctr") {
    return [waits_for_salu = !field(syntax.take_immediate(), 0)](Wave& wave) {
      if (waits_for_salu) wave.overwritten_masks.reset();
    };
  } else {
    return {};
  }
  return [vector, lds](Wave& wave) {
    wave.loads.wait(PendingLoads::Vector, vector);
    wave.loads.wait(PendingLoads::Lds, lds);
  };
}

enum HardwareRegister { MODE = 1, SH_MEM_BASES = 15, FLAT_SCR_LO = 20, FLAT_SCR_HI = 21 };

uint32_t& writable_register(Wave& wave, uint32_t id) {
  if (id == MODE) return wave.mode;
  if ((id == FLAT_SCR_LO || id == FLAT_SCR_HI) && chip().generation == 10)
    return wave.sgprs[flat_scratch_register + id - FLAT_SCR_LO];
  fail("unknown hardware register ", id);
}

Action set_register_field(uint32_t id, unsigned first, unsigned count, const Operand& source) {
  return [=](Wave& wave) {
    uint32_t& word = writable_register(wave, id);
    word ^= field(field(word, first, count) ^ wave.scalar(source), 0, count) << first;
  };
}

Action decode_register_access(Syntax& syntax) {
  const Operand immediate{.kind = Operand::Kind::Constant, .value = syntax.words[0]};
  if (syntax.name == "s_round_mode") return set_register_field(MODE, 0, 4, immediate);
  if (syntax.name == "s_denorm_mode") return set_register_field(MODE, 4, 4, immediate);
  if (!syntax.name.starts_with("s_setreg_") && syntax.name != "s_getreg_b32") return {};

  const uint32_t name = syntax.take_immediate();
  const uint32_t id = field(name, 0, 6), first = field(name, 6, 5), count = field(name, 11, 5) + 1;
  if (syntax.name == "s_setreg_b32")
    return set_register_field(id, first, count, syntax.operands.back());
  if (syntax.name == "s_setreg_imm32_b32")
    return set_register_field(id, first, count, {.kind = immediate.kind, .value = syntax.words[1]});
  return [=, destination = syntax.operands.front()](Wave& wave) {
    constexpr uint32_t bases = private_aperture >> 48 | shared_aperture >> 32;
    const uint32_t word = id == SH_MEM_BASES ? bases : writable_register(wave, id);
    wave.set_scalar(destination, field(word, first, count));
  };
}

Action decode_memory_order(Syntax& syntax) {
  if (syntax.name == "buffer_gl0_inv" || syntax.name == "buffer_gl1_inv")
    return [is_gl1 = syntax.name == "buffer_gl1_inv"](Wave& wave) { wave.gl0_is_stale = is_gl1; };
  if (syntax.name != "s_clause") return {};
  const unsigned length = field(syntax.take_immediate(), 0, 6) + 1;
  if (chip().generation == 11 && length > 32)
    fail("gfx11 faults on a clause of ", length, " instructions");
  return [](Wave&) {};
}

Action decode_indexing(Syntax& syntax) {
  if (syntax.name == "s_set_gpr_idx_off") return [](Wave& wave) { wave.indexed_operands = 0; };
  if (syntax.name != "s_set_gpr_idx_on") return {};
  return [operands = field(syntax.take_immediate(), 8, 4), index = syntax.operands[0]](Wave& wave) {
    wave.indexed_operands = operands;
    wave.sgprs[m0_register] = field(wave.scalar(index), 0, 8) | operands << 12;
  };
}

// A counter of 100 MHz.
Action decode_clock(Syntax& syntax) {
  constexpr uint32_t get_realtime = 131;
  if (syntax.name != "s_memrealtime" &&
      (syntax.name != "s_sendmsg_rtn_b64" || (syntax.take_immediate() & 0xff) != get_realtime))
    return {};
  return [result = syntax.operands[0]](Wave& wave) { wave.set_scalar(result, gpu_ns() / 10); };
}

}  // namespace

Action decode_control(Syntax& syntax) {
  constexpr uint32_t deallocate_vgprs = 3;
  for (std::string_view name : without_effect) {
    if (syntax.name != name) continue;
    syntax.take_immediate();
    return [](Wave&) {};
  }
  if (syntax.name == "s_endpgm") return [](Wave& wave) { wave.state = Wave::State::Ended; };
  if (syntax.name == "s_barrier") return [](Wave& wave) { wave.state = Wave::State::AtBarrier; };
  if (syntax.name == "s_trap") return [](Wave&) { fail("a trap, but a DRM queue has no handler"); };
  if (syntax.name == "s_sendmsg" && chip().generation == 11 &&
      syntax.take_immediate() == deallocate_vgprs)
    return [](Wave& wave) { wave.vgpr_count = 0; };
  if (Action action = decode_call(syntax)) return action;
  for (auto* decode : {decode_branch, decode_wait, decode_register_access, decode_memory_order,
                       decode_indexing, decode_clock})
    if (Action action = decode(syntax)) return action;
  return {};
}

}  // namespace indium::sim::amdgpu
