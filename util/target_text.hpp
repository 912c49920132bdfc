// The text in which a driver describes a device to its compiler half: the name of a chip, if the
// driver has chips, and then settings. "skl revision=6" and "features=avx,avx2 bits=256" are two.
// What the text leaves out has its default value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace indium::util {

struct TargetSetting {
  std::string_view key;
  // A flag is 0 or 1. Commas separate the items of a list.
  std::variant<bool*, uint32_t*, std::array<uint64_t, 3>*, std::string*, std::vector<std::string>*>
      value;
};

// Points to the members of one driver's target.
struct TargetFields {
  std::string_view driver;
  std::string* chip = nullptr;
  std::vector<TargetSetting> settings = {};
};

// Both describe the same type. Settings that are equal in the two are left out.
std::string print_fields(const TargetFields& fields, const TargetFields& defaults);
void parse_fields(std::string_view text, const TargetFields& fields);

template <typename Target>
std::string print_target(Target target, TargetFields (*fields_of)(Target&)) {
  Target defaults;
  return print_fields(fields_of(target), fields_of(defaults));
}

// Throws as refuse_target does.
template <typename Target>
Target parse_target(std::string_view text, TargetFields (*fields_of)(Target&)) {
  Target target;
  parse_fields(text, fields_of(target));
  return target;
}

// Throws std::invalid_argument.
[[noreturn]] void refuse_target(std::string_view driver, std::string_view text,
                                std::string_view reason);

}  // namespace indium::util
