// Csmith starts each definition outside a function on a line of its own, with `static`. It names
// globals g_1, g_2... and functions func_1, func_2..., so there is no need to parse C.
#include "tests/kernels/csmith/rewrite.hpp"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "util/text.hpp"

namespace indium::csmith {
namespace {

using util::concat;

constexpr std::string_view static_prefix = "static ";

// Most of Csmith's conditions compare with zero, so zeros are what makes work-items part ways.
constexpr char helpers[] = R"(
static uint64_t vary(uint32_t variation, uint32_t salt, uint64_t value) {
  uint32_t bits = variation * salt;
  return bits >> 31 == 0 ? value : bits >> 30 == 2 ? 0 : value + (bits >> 12);
}
#define transparent_crc(value, name, verbose) (checksum = checksum * 1000003 + (uint64_t)(value))
)";

bool is_in_word(char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// Replaces each name or number by `change(word, the text after it)`, which may consume more.
template <typename Change>
std::string change_words(std::string_view text, Change change) {
  std::string result;
  while (!text.empty()) {
    const size_t length = std::ranges::find_if_not(text, is_in_word) - text.begin();
    const std::string piece(text.substr(0, std::max<size_t>(length, 1)));
    text.remove_prefix(piece.size());
    result += length == 0 ? piece : change(piece, text);
  }
  return result;
}

// Csmith gives a suffix to each integer value, and none to an index or a null pointer.
bool is_value(const std::string& word) { return std::isdigit(word[0]) != 0 && word.ends_with('L'); }

// Globals become members of `*globals`, which each call hands on.
std::string rewrite_code(std::string_view code) {
  return change_words(code, [](std::string word, std::string_view& rest) {
    if (word.starts_with("g_")) return "globals->" + word;
    if (word.starts_with("func_")) {
      rest.remove_prefix(1);
      return word + (rest.starts_with(')') ? "(globals" : "(globals, ");
    }
    // In OpenCL C, long has 64 bits and long long is reserved.
    if (is_value(word) && word.ends_with("LL")) word.pop_back();
    return word;
  });
}

class Rewriter {
 public:
  Rewriter(unsigned noinline_percent, test::Random& random)
      : noinline_percent_(noinline_percent), random_(random) {}

  std::string run(const std::string& program) {
    for (const std::string_view line : util::split(program, '\n')) add_line(line);
    if (part_ != Part::Main) throw std::runtime_error("Csmith's program has an unknown form");
    return concat(helpers, types_, "struct Globals {\n  int never_empty;\n", members_, "};\n",
                  functions_, "static uint64_t checksum_of(uint32_t variation) {\n",
                  "struct Globals globals[1] = {{\n  0,\n", initialisers_, "}};\n",
                  "uint64_t checksum = 0;\n", main_, "return checksum;\n}\n");
  }

 private:
  enum class Part { Data, Functions, Main };

  void add_line(std::string_view line) {
    const bool is_static = line.starts_with(static_prefix);
    if (line.starts_with("int main")) {
      part_ = Part::Main;
    } else if (part_ == Part::Main) {
      add_to_main(line);
    } else if (is_static && line.find("func_") != std::string_view::npos) {
      part_ = Part::Functions;
      add_signature(line);
    } else if (part_ == Part::Functions) {
      functions_ += rewrite_code(line) + '\n';
    } else if (is_static) {
      add_global(line.substr(static_prefix.size()));
    } else if (!line.starts_with("#include") && !line.starts_with("//")) {
      types_ += concat(line, '\n');
    }
  }

  void add_global(std::string_view definition) {
    const size_t equals = definition.find(" = ");
    if (equals == std::string_view::npos) return;  // Csmith's `__undefined`, which nothing uses.
    members_ += concat("  ", definition.substr(0, equals), ";\n");
    const std::string_view value = definition.substr(equals + 3, definition.find(';') - equals - 3);
    // Tables stay mostly constant, as they are in real programs.
    const unsigned rarity = 1 + std::ranges::count(value, ',') / 2;
    const auto vary = [&](const std::string& word, std::string_view) {
      if (!is_value(word) || !random_.one_in(rarity)) return word;
      return concat("vary(variation, ", static_cast<uint32_t>(random_.next() | 1), "u, ", word,
                    ")");
    };
    initialisers_ += concat("  ", change_words(rewrite_code(value), vary), ",\n");
  }

  void add_signature(std::string_view line) {
    const size_t open = line.find('(') + 1;
    const std::string_view params = line.substr(open);
    const bool is_definition = !line.ends_with(';');
    if (is_definition && random_.below(100) < noinline_percent_) functions_ += "NOINLINE ";
    functions_ +=
        concat(line.substr(0, open), "struct Globals *globals",
               params.starts_with("void)") ? params.substr(4) : ", " + std::string(params), '\n');
  }

  // Keeps the call of the first function, and the loops that sum up the globals.
  void add_to_main(std::string_view line) {
    if (!line.starts_with(' ')) return;
    for (const char* dropped : {"platform_main_", "crc32_gentab", "int print_hash", "return 0"})
      if (line.find(dropped) != std::string_view::npos) return;
    main_ += rewrite_code(line) + '\n';
  }

  unsigned noinline_percent_;
  test::Random& random_;
  Part part_ = Part::Data;
  std::string types_;
  std::string members_;
  std::string initialisers_;
  std::string functions_;
  std::string main_;
};

}  // namespace

std::string rewrite(const std::string& program, unsigned noinline_percent, test::Random& random) {
  return Rewriter(noinline_percent, random).run(program);
}

}  // namespace indium::csmith
