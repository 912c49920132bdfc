#include "tests/sim/intel/sabotage.hpp"

#include <cstdlib>
#include <optional>
#include <vector>

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {
namespace {

struct Equation {
  std::string field;
  uint64_t value = 0;
};

struct Edit {
  std::string target;
  std::optional<Equation> where, change;
};

Equation parse_equation(std::string_view text) {
  const size_t sign = text.find('=');
  const std::string number(text.substr(sign + 1));  // all of it, if there is no sign
  return {std::string(text.substr(0, sign)), std::strtoull(number.c_str(), nullptr, 0)};
}

Edit parse_edit(std::string_view text) {
  Edit edit{std::string(text.substr(0, text.find_first_of("[.")))};
  text.remove_prefix(edit.target.size());
  if (text.starts_with('[')) {
    const size_t end = text.find(']');
    if (end == std::string_view::npos) fail("INDIUM_SIM_BREAK lacks a ']'");
    edit.where = parse_equation(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
  }
  if (!text.empty()) edit.change = parse_equation(text.substr(1));
  return edit;
}

const std::vector<Edit>& edits() {
  static const auto* const list = [] {
    auto* parsed = new std::vector<Edit>;
    const std::string text = setting("BREAK");
    for (const std::string_view item : util::split(text, ',')) parsed->push_back(parse_edit(item));
    return parsed;
  }();
  return *list;
}

}  // namespace

bool sabotage(Command& command) {
  for (const auto& [target, where, change] : edits()) {
    if (target != command.name() || (where && command[where->field] != where->value)) continue;
    if (!change) return false;
    command.set(change->field, change->value);
  }
  return true;
}

void sabotage(Instruction& instruction) {
  for (const Edit& edit : edits())
    if (edit.target == "waits") instruction.awaited_tokens = 0;
}

void sabotage(AddressSpace& buffers, const Mapping& listed, unsigned index) {
  for (const auto& [target, where, change] : edits())
    if (target == "buffer" && where && where->value == index && change &&
        change->value < listed.size)
      buffers.unmap(listed.address + change->value, listed.size - change->value);
}

}  // namespace indium::sim::intel
