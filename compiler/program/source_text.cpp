#include "compiler/program/source_text.hpp"

#include <clang/Lex/Preprocessor.h>

#include <cstring>
#include <set>

#include "compiler/program/source_files.hpp"
#include "compiler/program/spirv_words.hpp"

namespace indium::compiler {
namespace {

// A generated line may be a whole program, and #line may name any number.
constexpr size_t longest_line = 4000;
constexpr unsigned last_line = 1 << 22;

std::string joined(const std::map<unsigned, std::string>& lines) {
  std::string text;
  for (unsigned next = 1; const auto& [number, line] : lines) {
    text.append(number - std::exchange(next, number), '\n');
    text += line;
  }
  return text;
}

void append_source(std::vector<uint32_t>& words, uint32_t file, std::string_view text) {
  constexpr size_t longest_piece = 200'000;
  for (size_t at = 0; at < text.size(); at += longest_piece) {
    const std::string_view piece = text.substr(at, longest_piece);
    const size_t start = words.size();
    words.push_back(0);
    if (at == 0) words.insert(words.end(), {spv::SourceLanguageUnknown, 0, file});
    const size_t string = words.size();
    words.resize(string + piece.size() / sizeof(uint32_t) + 1);
    std::memcpy(&words[string], piece.data(), piece.size());
    words[start] =
        first_word(at == 0 ? spv::OpSource : spv::OpSourceContinued, words.size() - start);
  }
}

}  // namespace

TokenWatcher SourceText::watch(clang::Preprocessor& preprocessor) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  return [this, &sources, last = std::string_view()](const clang::Token& token) mutable {
    if (token.getLocation().isInvalid()) return;
    const clang::SourceLocation location = sources.getExpansionLoc(token.getLocation());
    const auto [file, offset] = sources.getDecomposedLoc(location);
    const std::string_view text = sources.getBufferData(file);
    if (text.data() + offset >= last.data() && text.data() + offset < last.data() + last.size())
      return;
    const size_t start = offset + 1 - sources.getColumnNumber(file, offset);
    last = text.substr(start, text.find_first_of("\r\n", offset) - start);
    const clang::PresumedLoc place = sources.getPresumedLoc(location);
    if (place.isInvalid() || place.getLine() - 1 >= last_line) return;
    const std::string_view line = last.substr(0, std::min(longest_line, last.find('\0')));
    files_[without_source_directory(place.getFilename())].try_emplace(place.getLine(), line);
  };
}

void SourceText::add_to(std::vector<uint32_t>& module) const {
  std::vector<uint32_t> added;
  size_t after_strings = 0;
  const std::vector<Instruction> instructions = split_instructions(module).value();
  for (const Instruction instruction : instructions) {
    if (opcode(instruction) != spv::OpString) continue;
    after_strings = instruction.data() + instruction.size() - module.data();
    const auto file = files_.find(reinterpret_cast<const char*>(&instruction[2]));
    if (file != files_.end()) append_source(added, instruction[1], joined(file->second));
  }
  module.insert(module.begin() + static_cast<ptrdiff_t>(after_strings), added.begin(), added.end());
}

}  // namespace indium::compiler
