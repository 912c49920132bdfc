#include "nir-lite/ir/remarks.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace indium::nir {

void Remarks::add(std::string_view text) { general_ += util::concat(text, '\n'); }

void Remarks::add(const Module& module, SourceLine line, const std::string& text) {
  const bool is_known = line.line != 0 && line.file < module.files.size();
  Line& entry = lines_[{is_known ? module.files[line.file].name : "", is_known ? line.line : 0}];
  if (is_known) entry.source = module.files[line.file].text_of(line.line);
  if (std::ranges::count(entry.remarks, text) == 0) entry.remarks.push_back(text);
}

void Remarks::add(const Value& instruction, const std::string& text) {
  add(instruction.block()->function().module(), instruction.line, text);
}

std::string Remarks::text() const {
  constexpr size_t longest_source = 100;
  std::string text = general_;
  for (const auto& [place, line] : lines_) {
    const size_t indent = std::min(line.source.find_first_not_of(" \t"), line.source.size());
    text += place.second == 0
                ? "at no known line:\n"
                : util::concat(util::printable(place.first), ':', place.second, ": ",
                               util::printable(line.source.substr(indent, longest_source)), '\n');
    for (const std::string& remark : line.remarks) text += util::concat("  ", remark, '\n');
  }
  return text;
}

}  // namespace indium::nir
