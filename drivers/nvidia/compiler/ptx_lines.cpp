#include "drivers/nvidia/compiler/ptx_lines.hpp"

#include <algorithm>
#include <span>

#include "util/text.hpp"

namespace indium::nvidia {
namespace {

PtxLine parse_line(std::string_view text) {
  const size_t first_register = text.find('%');
  if (!text.starts_with('\t') || first_register == std::string_view::npos) return {text};
  PtxLine line{text, text.substr(1, text.find_first_of(" \t", 1) - 1),
               util::split(text.substr(first_register), ' ')};
  for (std::string_view& operand : line.operands) operand.remove_suffix(1);
  return line;
}

std::span<const std::string_view> sources(const PtxLine& line) {
  return std::span(line.operands).subspan(1);
}

bool reads_any(const PtxLine& line, const PtxRegisters& registers) {
  return std::ranges::any_of(sources(line), [&](auto each) { return registers.contains(each); });
}

// The results of the lines that pass a test, which may depend on the results found so far.
template <typename Test>
PtxRegisters find_results(const std::vector<PtxLine>& lines, const Test& test) {
  PtxRegisters found;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const PtxLine& line : lines)
      if (line.operands.size() > 1 && test(line, found))
        has_grown |= found.insert(line.operands[0]).second;
  }
  return found;
}

// The registers that are constants on some path or in some pass of a loop.
PtxRegisters find_constants(const std::vector<PtxLine>& lines) {
  return find_results(lines, [](const PtxLine& line, const PtxRegisters& constants) {
    return std::ranges::all_of(sources(line), [&](std::string_view source) {
      return is_ptx_number(source) || constants.contains(source);
    });
  });
}

}  // namespace

bool PtxLine::is(std::initializer_list<std::string_view> name_prefixes) const {
  return std::ranges::any_of(name_prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

std::vector<PtxLine> parse_ptx(std::string_view ptx) {
  std::vector<PtxLine> lines;
  while (!ptx.empty()) {
    lines.push_back(parse_line(ptx.substr(0, ptx.find('\n'))));
    ptx.remove_prefix(std::min(lines.back().text.size() + 1, ptx.size()));
  }
  return lines;
}

bool is_ptx_number(std::string_view operand) { return operand.find_first_of("-0123456789") == 0; }

PtxRegisters find_negations(const std::vector<PtxLine>& lines) {
  const PtxRegisters constants = find_constants(lines);
  return find_results(lines, [&](const PtxLine& line, const PtxRegisters& negations) {
    if (line.is({"sub.s"})) return constants.contains(line.operands[1]);
    if (line.is({"add.s"})) return reads_any(line, constants) && reads_any(line, negations);
    if (line.is({"mul.lo", "mul.wide", "mad.lo"})) return reads_any(line, constants);
    if (line.is({"mov.", "cvt.u", "cvt.s", "selp."})) return reads_any(line, negations);
    return line.is({"neg.s"});
  });
}

}  // namespace indium::nvidia
