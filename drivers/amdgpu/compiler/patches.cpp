// Each patch leaves right code alone, so none needs a version gate.
#include "drivers/amdgpu/compiler/patches.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "util/elf_file.hpp"

namespace indium::amdgpu {
namespace {

using Words = std::span<uint32_t>;

bool has_at(Words code, size_t at, std::initializer_list<uint32_t> words) {
  return at + words.size() <= code.size() &&
         std::ranges::equal(code.subspan(at, words.size()), words);
}

// On gfx11, LLVM gives a wave's registers back just before it ends. Before version 17 it omits the
// s_nop that must come first, and does so even while scratch memory is being written.
void undo_unsafe_releases(Words code) {
  constexpr uint32_t s_nop = 0xbf800000, release = 0xbfb60003, s_endpgm = 0xbfb00000;
  for (size_t at = 1; at < code.size(); ++at)
    if (has_at(code, at, {release, s_endpgm}) && code[at - 1] != s_nop) code[at] = s_nop;
}

// GL0 is filled from GL1, so that must be invalidated first. LLVM 15 has them the other way round.
void order_invalidations(Words code, Generation generation) {
  const uint32_t gl0 = generation == Generation::Gfx11 ? 0xe0ac0000 : 0xe1c40000;
  const uint32_t gl1 = generation == Generation::Gfx11 ? 0xe0b00000 : 0xe1c80000;
  for (size_t at = 0; at < code.size(); ++at) {
    if (has_at(code, at, {gl0, 0, gl1, 0})) std::swap(code[at], code[at + 2]);
    if (has_at(code, at, {gl1, 0, gl0, 0})) at += 3;
  }
}

// gfx11 faults on a clause of more than 32 instructions, and LLVM 15 makes them up to 63 long.
void shorten_clauses(Words code, const Target& target) {
  constexpr uint32_t s_clause = 0xbf850000, longest = s_clause + 32 - 1;
  const auto is_long_clause = [](uint32_t word) { return word > longest && word < s_clause + 64; };
  if (std::ranges::none_of(code, is_long_clause)) return;
  // Such a word may as well be another instruction's literal.
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  const std::unique_ptr<void, decltype(&LLVMDisasmDispose)> disassembler(
      LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", target.processor.c_str(), nullptr, 0, nullptr,
                          nullptr),
      LLVMDisasmDispose);
  for (Words rest = code; !rest.empty();) {
    if (is_long_clause(rest[0])) rest[0] = longest;
    char text[256];
    const size_t size =
        LLVMDisasmInstruction(disassembler.get(), reinterpret_cast<uint8_t*>(rest.data()),
                              rest.size_bytes(), 0, text, sizeof text);
    if (size == 0) throw util::ElfError("LLVM cannot read its own machine code");
    rest = rest.subspan(size / sizeof(uint32_t));
  }
}

}  // namespace

void patch_machine_code(std::span<std::byte> code, const Target& target) {
  const Generation generation = *generation_of(target.processor);
  if (generation == Generation::Gfx9 || code.empty()) return;
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  std::memcpy(words.data(), code.data(), Words(words).size_bytes());
  order_invalidations(words, generation);
  if (generation == Generation::Gfx11) {
    undo_unsafe_releases(words);
    shorten_clauses(words, target);
  }
  std::memcpy(code.data(), words.data(), Words(words).size_bytes());
}

}  // namespace indium::amdgpu
