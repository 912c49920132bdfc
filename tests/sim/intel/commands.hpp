// The layouts of the commands that a batch may hold, and of the interface descriptor.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tests/sim/intel/chip.hpp"

namespace indium::sim::intel {

struct Field {
  std::string_view name;
  unsigned dword, low, high;  // the bits may run on into the next dword
  unsigned generation = 0;    // 9 for Gen9 alone, or else the first that has it
  bool is_address = false;    // its value keeps its low zeros
};

struct Layout {
  std::string_view name;
  uint32_t opcode;  // in its place in the first dword
  unsigned length;  // in dwords
  std::span<const Field> fields;
  unsigned generation = 0;
};

class Command {
 public:
  // The layout for a command's first dword. Fails if there is none, or the length is wrong.
  static const Layout& identify(const Chip& chip, uint32_t header);
  static const Layout& interface_descriptor();

  // Fails if a bit outside the fields is set: it is reserved, or its effect is not simulated.
  Command(const Chip& chip, const Layout& layout, const std::byte* bytes);

  std::string_view name() const { return layout_->name; }
  bool has(std::string_view field) const { return find(field) != nullptr; }
  uint64_t operator[](std::string_view field) const;
  void set(std::string_view field, uint64_t value);
  // NAME Field=0x1 ..., without the fields that are zero.
  std::string text() const;

 private:
  bool applies(const Field& field) const;
  const Field* find(std::string_view name) const;
  const Field& at(std::string_view name) const;
  void set(const Field& field, uint64_t value);

  const Layout* layout_;
  unsigned generation_;
  std::array<uint32_t, 23> words_{};
};

}  // namespace indium::sim::intel
