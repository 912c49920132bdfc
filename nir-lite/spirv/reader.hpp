#pragma once

#include <span>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct ReadOptions {
  std::map<uint32_t, uint64_t> specialization;  // Bits by SpecId.
  bool relaxed_math = false;
  bool for_checks = false;  // Keeps what only they need: in_array, padding and barriers' flags.
  // For a module that is a whole program: what this kernel does not need may be left out.
  std::string_view only_kernel;
};

// The module breaks a rule without which it has no meaning.
class InvalidSpirv : public Error {
  using Error::Error;
};

// An imported function whose name starts so stands for code that had no translation. The rest of
// its name says why.
constexpr std::string_view refusal_prefix = "indium.refusal.";

// By the generator's word in a module's header.
constexpr bool is_from_llvm_back_end(uint32_t generator) { return generator >> 16 == 43; }

// Adds the functions and variables of a SPIR-V module to `module`, unlinked. One that needs what is
// not implemented gets a `refusal` in place of its contents. Throws Error, and is safe on any
// words.
void read_spirv(std::span<const uint32_t> words, const ReadOptions& options, Module& module);

}  // namespace indium::nir
