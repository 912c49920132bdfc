// The instructions that move values between lanes or between registers.
#include <algorithm>

#include "tests/sim/amdgpu/vector.hpp"

namespace indium::sim::amdgpu {
namespace {

using Operands = std::vector<Operand>;

int dpp_source(u32 control, int lane) {
  constexpr int none = LaneShuffle::no_lane;
  const int row = lane & ~15, column = lane & 15, count = control & 15;
  if (control < 0x100) return (lane & ~3) + field(control, lane % 4 * 2, 2);
  switch (control & ~15U) {
    case 0x100: return column + count < 16 ? lane + count : none;  // row_shl
    case 0x110: return column >= count ? lane - count : none;      // row_shr
    case 0x120: return row + ((column - count) & 15);              // row_ror
    case 0x150: return row + count;                                // row_share
    case 0x160: return lane ^ count;                               // row_xmask
  }
  switch (control) {
    case 0x130: return lane < 63 ? lane + 1 : none;  // wave_shl
    case 0x134: return (lane + 1) & 63;              // wave_rol
    case 0x138: return lane > 0 ? lane - 1 : none;   // wave_shr
    case 0x13c: return (lane - 1) & 63;              // wave_ror
    case 0x140: return lane ^ 15;                    // row_mirror
    case 0x141: return lane ^ 7;                     // row_half_mirror
    case 0x142: return row > 0 ? row - 1 : none;     // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : none;       // row_bcast:31
    default: fail("unknown instruction: DPP control ", hex(control));
  }
}

// Sets each active lane of `to` to value_for(lane), which may read the old `to`.
template <typename Function>
void set_lanes(Wave& wave, const Operand& to, const Function& value_for) {
  u32 values[most_lanes];
  for_each_lane(wave.exec(), [&](unsigned lane) { values[lane] = value_for(lane); });
  for_each_lane(wave.exec(), [&](unsigned lane) { wave.vgpr(to.index)[lane] = values[lane]; });
  wave.share(to.index, wave.exec());
}

u32 if_active(Wave& wave, const Operand& source, unsigned lane) {
  return field(wave.exec(), lane) ? wave.in_lane(source, lane) : 0;
}

// From gfx10 on, the LDS permutes each half of a wave64 by itself.
unsigned addressed_lane(Wave& wave, const Operand& address, u32 offset, unsigned lane) {
  const unsigned reach = chip().generation == 9 ? 64 : 32;
  return lane / reach * reach + (wave.in_lane(address, lane) + offset) / 4 % reach;
}

unsigned swizzled_lane(u32 pattern, unsigned lane) {
  if (field(pattern, 14, 2) == 3) {
    const u32 kept = field(pattern, 0, 5) | 32, distance = field(pattern, 5, 5);
    return (lane & kept) | ((field(pattern, 10) ? lane - distance : lane + distance) & 31 & ~kept);
  }
  if (field(pattern, 15)) return (lane & ~3U) + field(pattern, lane % 4 * 2, 2);
  return (lane & 32) |
         (((lane & field(pattern, 0, 5)) | field(pattern, 5, 5)) ^ field(pattern, 10, 5));
}

Action decode_lds_exchange(Syntax& syntax) {
  const bool swizzles = syntax.name == "ds_swizzle_b32", pulls = syntax.name == "ds_bpermute_b32";
  if (!swizzles && !pulls && syntax.name != "ds_permute_b32") return {};
  const u32 offset = syntax.take_immediate();
  if (swizzles && offset >= 0xe000) fail("unknown instruction: an FFT swizzle");
  syntax.operands[0].is_loaded = true;
  return [=, o = syntax.operands](Wave& wave) {
    u32 pushed[most_lanes] = {};
    if (!swizzles && !pulls)
      for_each_lane(wave.exec(), [&](unsigned lane) {
        pushed[addressed_lane(wave, o[1], offset, lane)] = wave.in_lane(o[2], lane);
      });
    set_lanes(wave, o[0], [&](unsigned lane) {
      if (swizzles) return if_active(wave, o[1], swizzled_lane(offset, lane));
      return pulls ? if_active(wave, o[2], addressed_lane(wave, o[1], offset, lane)) : pushed[lane];
    });
    wave.loads.issue(PendingLoads::Lds, o[0], wave.exec());
  };
}

Action decode_row_permute(Syntax& syntax, const Operands& o) {
  const bool crosses = syntax.name == "v_permlanex16_b32";
  if (!crosses && syntax.name != "v_permlane16_b32") return {};
  const unsigned options = syntax.take_bits("op_sel");
  return [=](Wave& wave) {
    const bool reads_inactive = field(options, 0), fills_with_zero = field(options, 1);
    const u64 selectors = field(wave.scalar(o[2]), 0, 32) | wave.scalar(o[3]) << 32;
    set_lanes(wave, o[0], [&](unsigned lane) -> u32 {
      const unsigned from =
          ((lane & ~15U) ^ (crosses ? 16 : 0)) + field(selectors, lane % 16 * 4, 4);
      if (reads_inactive || field(wave.exec(), from)) return wave.in_lane(o[1], from);
      return fills_with_zero ? 0 : wave.in_lane(o[0], lane);
    });
  };
}

void read_first_lane(Wave& wave, const Operands& o) {
  wave.set_scalar(o[0], wave.in_lane(o[1], wave.exec() == 0 ? 0 : std::countr_zero(wave.exec())));
}

void read_lane(Wave& wave, const Operands& o) {
  wave.set_scalar(o[0], wave.in_lane(o[1], wave.scalar(o[2]) % wave.lanes));
}

void write_lane(Wave& wave, const Operands& o) {
  wave.vgpr(o[0].index)[wave.scalar(o[2]) % wave.lanes] = wave.scalar(o[1]);
}

void swap_halves(Wave& wave, const Operands& o) {
  if (wave.lanes == 64)
    set_lanes(wave, o[0], [&](unsigned lane) { return wave.in_lane(o[1], lane ^ 32); });
}

void swap_registers(Wave& wave, const Operands& o) {
  for_each_lane(wave.exec(), [&](unsigned lane) {
    std::swap(wave.vgpr(o[0].index)[lane], wave.vgpr(o[1].index)[lane]);
  });
}

template <unsigned first>
void count_lower_lanes(Wave& wave, const Operands& o) {
  set_lanes(wave, o[0], [&](unsigned lane) {
    const u32 lower = field((u64{1} << lane) - 1, first, 32);
    return std::popcount(wave.in_lane(o[1], lane) & lower) + wave.in_lane(o[2], lane);
  });
}

// A register that M0 puts out of range reads as v0, and is not written.
template <bool moves_destination, bool moves_source>
void move_relative(Wave& wave, const Operands& o) {
  const u64 distance = wave.sgprs[m0_register];
  Operand to = o[0], from = o[1];
  if (moves_destination && to.index + distance >= wave.vgpr_count) return;
  if (moves_destination) to.index += distance;
  if (moves_source)
    from.index = from.index + distance < wave.vgpr_count ? from.index + distance : 0;
  set_lanes(wave, to, [&](unsigned lane) { return wave.in_lane(from, lane); });
}

constexpr std::pair<std::string_view, void (*)(Wave&, const Operands&)> moves[] = {
    {"v_readfirstlane_b32", read_first_lane},
    {"v_readlane_b32", read_lane},
    {"v_writelane_b32", write_lane},
    {"v_permlane64_b32", swap_halves},
    {"v_swap_b32", swap_registers},
    {"v_mbcnt_lo_u32_b32", count_lower_lanes<0>},
    {"v_mbcnt_hi_u32_b32", count_lower_lanes<32>},
    {"v_movreld_b32", move_relative<true, false>},
    {"v_movrels_b32", move_relative<false, true>},
    {"v_movrelsd_b32", move_relative<true, true>},
};

}  // namespace

// The last word says the same as the printed modifiers, in a simpler form.
LaneShuffle decode_lane_shuffle(Syntax& syntax) {
  const u32 word = syntax.words[syntax.size / 4 - 1];
  LaneShuffle shuffle{.reads_inactive = syntax.take_number("fi") != 0};
  const bool in_eights = syntax.take_flag("dpp8");
  shuffle.fills_with_zero = in_eights || field(word, 19);
  for (unsigned lane = 0; lane < most_lanes; ++lane) {
    shuffle.from[lane] = in_eights ? (lane & ~7U) + field(word, 8 + lane % 8 * 3, 3)
                                   : dpp_source(field(word, 8, 9), lane);
    if (!in_eights && !(field(word, 28 + lane / 16) && field(word, 24 + lane / 4 % 4)))
      shuffle.enabled &= ~(u64{1} << lane);
  }
  std::erase_if(syntax.modifiers, [](const auto& modifier) {
    const std::string& name = modifier.first;
    return name.starts_with("row_") || name.starts_with("wave_") || name == "quad_perm" ||
           name == "bank_mask" || name == "bound_ctrl";
  });
  return shuffle;
}

Action decode_cross_lane(Syntax& syntax) {
  if (Action action = decode_lds_exchange(syntax)) return action;
  Operands operands;
  for (const Operand& operand : syntax.operands) operands.push_back(operand.as(Type::U32));
  for (const auto& move : moves)
    if (syntax.name == move.first)
      return [operands, run = move.second](Wave& wave) { run(wave, operands); };
  return decode_row_permute(syntax, operands);
}

}  // namespace indium::sim::amdgpu
