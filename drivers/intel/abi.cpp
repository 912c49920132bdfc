#include "drivers/intel/abi.hpp"

#include <stdexcept>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

constexpr std::string_view exact_word = "exact";
constexpr std::string_view flush_word = "flush";
constexpr std::string_view igc_prefix = "igc=";

}  // namespace

std::string to_text(const Target& target) {
  std::string text = util::concat(target.device, ' ', target.revision);
  if (target.exact_division) text += util::concat(' ', exact_word);
  if (target.flushes_subnormals) text += util::concat(' ', flush_word);
  if (!target.igc.empty()) text += util::concat(' ', igc_prefix, target.igc);
  return text;
}

Target parse_target(std::string_view text) {
  const auto invalid = [&] {
    return std::invalid_argument(util::concat("invalid intel target '", text, "'"));
  };
  const std::vector<std::string_view> words = util::split(text, ' ');
  if (words.empty()) throw invalid();
  Target target{.device = std::string(words[0])};
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (const auto number = util::parse_count(word); number && *number <= UINT8_MAX)
      target.revision = static_cast<uint32_t>(*number);
    else if (word == exact_word)
      target.exact_division = true;
    else if (word == flush_word)
      target.flushes_subnormals = true;
    else if (word.starts_with(igc_prefix))
      target.igc = word.substr(igc_prefix.size());
    else
      throw invalid();
  }
  return target;
}

}  // namespace indium::intel
