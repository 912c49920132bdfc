#include "tests/sim/amdgpu/code.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "tests/sim/amdgpu/wave.hpp"
#include "util/bytes.hpp"

namespace indium::sim::amdgpu {

struct Instruction {
  Action run;
  unsigned size = 0;
  // One more than the highest register that it names.
  unsigned vgprs = 0, sgprs = 0;
  // The registers for which no load may be pending.
  std::vector<Operand> used;
  // A selection uses its second source only in the lanes of its mask.
  Operand selected, selector;
  std::string text;
  bool loads_through_gl0 = false;
  bool crosses_lanes = false;
};

namespace {

constexpr unsigned turn = 4096, longest_instruction = 3;
constexpr uint64_t lockup_timeout_ns = 2'000'000'000;

Action decode_parts(std::span<Syntax> parts) {
  for (auto* decode :
       {decode_control, decode_access, decode_cross_lane, decode_scalar_float, decode_scalar})
    if (Action action = decode(parts[0])) return action;
  if (Action action = decode_vector(parts)) return action;
  fail("unknown instruction");
}

void note_registers(Instruction& instruction, const Syntax& part) {
  for (const Operand& operand : part.operands) {
    const unsigned end = operand.index + operand.count;
    if (operand.kind == Operand::Kind::Vector)
      instruction.vgprs = std::max(instruction.vgprs, end);
    else if (operand.kind != Operand::Kind::Scalar)
      continue;
    else if (operand.index < general_sgpr_count)
      instruction.sgprs = std::max(instruction.sgprs, std::min<unsigned>(end, general_sgpr_count));
    if (part.name.starts_with("v_cndmask_b32") && part.operands.size() == 4 &&
        &operand == &part.operands[2]) {
      instruction.selected = operand;
      instruction.selector = part.operands[3];
    } else if (!operand.is_loaded) {
      instruction.used.push_back(operand);
    }
  }
}

Instruction decode(std::span<const uint32_t> words, unsigned lanes) {
  auto [text, parts] = disassemble(words, lanes);
  Instruction instruction{.size = parts[0].size, .text = text};
  for (const char* prefix : {"global_load", "flat_load", "buffer_load"})
    instruction.loads_through_gl0 |= text.starts_with(prefix);
  for (const char* mark : {"lane", "dpp"})
    instruction.crosses_lanes |= text.find(mark) != std::string::npos;
  try {
    if (parts.size() > 1 && lanes == 64) fail("dual issue needs wave32");
    instruction.run = decode_parts(parts);
    for (const Syntax& part : parts) {
      if (!part.modifiers.empty())
        fail("unknown instruction modifier ", part.modifiers.begin()->first);
      note_registers(instruction, part);
    }
  } catch (Error& error) {
    error.message += ": " + text;
    throw;
  }
  return instruction;
}

// LLVM sees each encoding once in a process. No instruction is the beginning of another.
const Instruction& decode_once(std::span<const uint32_t> words, unsigned lanes) {
  static auto* const tables = new std::unordered_map<std::string, Instruction>[2];
  auto& known = tables[lanes == 64];
  const auto key = [&](size_t size) {
    return std::string(reinterpret_cast<const char*>(words.data()), size);
  };
  for (size_t size = 4; size <= words.size_bytes(); size += 4)
    if (const auto found = known.find(key(size)); found != known.end()) return found->second;
  Instruction instruction = decode(words, lanes);
  return known.emplace(key(instruction.size), std::move(instruction)).first->second;
}

void check_registers(const Wave& wave, const Instruction& instruction) {
  if (instruction.vgprs > wave.vgpr_count) fail("PGM_RSRC1 gives only ", wave.vgpr_count, " VGPRs");
  if (instruction.sgprs > wave.sgpr_count) fail("PGM_RSRC1 gives only ", wave.sgpr_count, " SGPRs");
  if (wave.gl0_is_stale && instruction.loads_through_gl0)
    fail("GL0 may hold stale data: it was not invalidated after GL1");
  if (!wave.loads.any()) return;
  const uint64_t lanes = instruction.crosses_lanes ? ~uint64_t{0} : wave.exec();
  for (const Operand& operand : instruction.used) wave.loads.check_ready(operand, lanes);
  if (instruction.selected.kind != Operand::Kind::None)
    wave.loads.check_ready(instruction.selected, instruction.crosses_lanes
                                                     ? lanes
                                                     : lanes & wave.scalar(instruction.selector));
}

}  // namespace

const Instruction& Code::fetch(uint64_t address, unsigned lanes) {
  if (address % 4 != 0) fail("a jump to an unaligned address");
  uint32_t words[longest_instruction];
  size_t count = 0;
  do {
    memory_.read(Path::Instruction, address + count * 4, &words[count], 4);
  } while (++count < longest_instruction && memory_.can_reach(address + count * 4));
  const Instruction& instruction = decode_once({words, count}, lanes);
  if (chip().generation >= 10) {
    const uint64_t line = chip().generation == 11 ? 128 : 64;
    const uint64_t end = util::align_up(address + instruction.size + 3 * 64, line);
    memory_.require("an instruction prefetch", address, end - address);
  }
  return instruction;
}

void Code::run(Wave& wave) {
  static const bool traced = is_traced("instructions");
  static const uint64_t budget = numeric_setting("WATCHDOG", 2'000'000'000);
  const Instruction* instruction = nullptr;
  uint64_t address = 0, page_number = UINT64_MAX;
  Page* page = nullptr;
  const uint64_t executed_before = executed_;
  try {
    for (unsigned left = turn; left > 0 && wave.state == Wave::State::Running; --left) {
      address = wave.pc;
      if (address / page_size != page_number) {
        page_number = address / page_size;
        page = &pages_[{page_number, wave.lanes}];
      }
      const Instruction*& cached = (*page)[address % page_size / 4];
      instruction = cached;
      if (instruction == nullptr) instruction = cached = &fetch(address, wave.lanes);
      if (traced) trace(hex(address) + " exec " + hex(wave.exec()) + " " + instruction->text);
      if (++executed_ > budget)
        fail("the watchdog ends a submission after ", budget, " instructions");
      check_registers(wave, *instruction);
      wave.pc += instruction->size;
      instruction->run(wave);
    }
  } catch (Error& error) {
    if (instruction != nullptr) error.message += ", in `" + instruction->text + "`";
    error.message += " at " + hex(sign_extended(address)) + ", in a wave";
    throw;
  }
  spend(executed_ - executed_before);
  if (spent_ns() - start_ns_ > lockup_timeout_ns) throw Hang();
}

}  // namespace indium::sim::amdgpu
