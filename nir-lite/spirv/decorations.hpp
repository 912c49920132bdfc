// What debug names and annotations say about an ID.
#pragma once

#include "nir-lite/spirv/instruction.hpp"

namespace indium::nir::spirv {

struct Decorations {
  std::string_view name;  // The symbol, if it has linkage.
  Linkage linkage = Linkage::Internal;
  uint32_t align = 0;
  std::optional<uint32_t> builtin;
  std::optional<uint32_t> spec_id;
  std::optional<Rounding> rounding;
  bool saturated = false;
  bool no_signed_wrap = false;
  bool no_unsigned_wrap = false;
  bool packed = false;
  bool by_value = false;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  std::string unknown;  // A decoration that may change results, and is not implemented.

  // From an OpDecorate.
  void add(const Instruction& annotation);
  void add_alignment(uint64_t bytes);
  // For one that add() has no member for.
  void add_other(uint32_t decoration);

  // Called where the ID is used.
  void require_known() const {
    if (!unknown.empty()) unsupported(unknown);
  }
};

}  // namespace indium::nir::spirv
