#include "drivers/nvidia/abi.hpp"

#include <stdexcept>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::nvidia {

std::string to_text(const Target& target) {
  return util::concat("sm_", target.architecture, target.exact_division ? " exact" : "");
}

Target parse_target(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(' '));
  const uint64_t number =
      name.starts_with("sm_") ? util::parse_count(name.substr(3)).value_or(0) : 0;
  const Target target{static_cast<uint32_t>(number), name != text};
  if (target.architecture < oldest_architecture || to_text(target) != text)
    throw std::invalid_argument(util::concat("invalid nvidia target '", text, "'"));
  return target;
}

std::string entry_name(std::string_view kernel) {
  std::string name = "cl_";  // Keeps clear of PTX's reserved words.
  for (const char c : kernel) {
    const bool is_plain =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    name += is_plain ? c : '_';
  }
  return name;
}

}  // namespace indium::nvidia
