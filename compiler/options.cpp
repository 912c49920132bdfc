#include "compiler/options.hpp"

#include <algorithm>
#include <stdexcept>

#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;

class BadOption : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0'; }

// The length of 'x' or '\x' at the start of `text`, or 0.
size_t character_literal_length(std::string_view text) {
  const size_t length = text.starts_with("'\\") ? 4 : 3;
  return text.size() >= length && text[0] == '\'' && text[length - 1] == '\'' ? length : 0;
}

// Quotes and backslashes work as in a shell, with three kindnesses: a character literal keeps its
// quotes, a lone apostrophe is plain, and so is a backslash that has nothing to escape.
std::string take_word(std::string_view& text) {
  std::string word;
  char quote = '\0';
  while (!text.empty() && (quote != '\0' || !is_space(text[0]))) {
    const char c = text[0];
    size_t length = 1;
    if (c == '\\' && quote != '\'' && text.find_first_of("\"'\\ ", 1) == 1) {
      word += text[1];
      length = 2;
    } else if (quote == '\0' && character_literal_length(text) != 0) {
      length = character_literal_length(text);
      word += text.substr(0, length);
    } else if (quote != '\0' && c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || (c == '\'' && text.find(c, 1) != text.npos))) {
      quote = c;
    } else {
      word += c;
    }
    text.remove_prefix(length);
  }
  if (quote != '\0') throw BadOption(concat("the quote in '", word, "' is never closed"));
  return word;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    if (is_space(text[0]))
      text.remove_prefix(1);
    else
      words.push_back(take_word(text));
  }
  return words;
}

enum FlagTrait : uint8_t {
  Compiles = 1,
  Links = 2,
  ForClang = 4,
};

struct Flag {
  std::string_view name;
  int traits;
  void (*apply)(Options&) = nullptr;
};

void relax_math(Options& options) { options.code.relaxed_math = true; }
void disable_optimization(Options& options) { options.code.optimize = false; }

// A flag with no effect allows something that Indium does not need, or asks for what it always
// does.
constexpr Flag flags[] = {
    {"-cl-single-precision-constant", Compiles | ForClang},
    {"-cl-denorms-are-zero", Compiles | Links,
     [](Options& o) { o.code.denormals_may_flush = true; }},
    {"-cl-fp32-correctly-rounded-divide-sqrt", Compiles | Links,
     [](Options& o) { o.code.exact_division = true; }},
    {"-cl-opt-disable", Compiles | Links, disable_optimization},
    {"-cl-strict-aliasing", Compiles},
    {"-cl-uniform-work-group-size", Compiles, [](Options& o) { o.uniform_groups = true; }},
    {"-cl-no-subgroup-ifp", Compiles | Links},
    {"-cl-mad-enable", Compiles | Links},
    {"-cl-no-signed-zeros", Compiles | Links | ForClang},
    {"-cl-no-signed-zeroes", Compiles | Links},  // As OpenCL 1.2 spelled it for the linker.
    {"-cl-unsafe-math-optimizations", Compiles | Links | ForClang, relax_math},
    {"-cl-finite-math-only", Compiles | Links | ForClang},
    {"-cl-fast-relaxed-math", Compiles | Links | ForClang, relax_math},
    {"-cl-kernel-arg-info", Compiles | Links},
    {"-w", Compiles | Links | ForClang},
    {"-Werror", Compiles | Links | ForClang},
    {"-g", Compiles | Links | ForClang},
    {"-O0", Compiles, disable_optimization},
    {"-O1", Compiles},
    {"-O2", Compiles},
    {"-O3", Compiles},
    {"-create-library", Links, [](Options& o) { o.create_library = true; }},
    {"-enable-link-options", Links, [](Options& o) { o.enable_link_options = true; }},
};

constexpr std::string_view standard_option = "-cl-std=";

void parse_standard(std::string_view word, Options& options) {
  std::string name(word.substr(standard_option.size()));
  for (char& letter : name)
    if (letter == 'c' || letter == 'l') letter += 'A' - 'a';
  options.is_cxx = name == "CLC++" || name == "CLC++1.0" || name == "CLC++2021";
  options.language_version = !options.is_cxx ? 0 : name == "CLC++2021" ? 300 : 200;
  for (uint32_t version : {100, 110, 120, 200, 300, 310})
    if (name == concat("CL", version / 100, '.', version / 10 % 10))
      options.language_version = version;
  if (options.language_version == 0)
    throw BadOption(
        concat("'", word,
               "' names none of CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CL3.1, CLC++ and CLC++2021"));
}

bool takes_value(std::string_view word) {
  return word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I");
}

// "-Wall" or "-Wno-unused", but not "-Wl,something".
bool is_warning_option(std::string_view word) {
  return word.size() > 2 && word.starts_with("-W") && word.find(',') == word.npos;
}

class Parser {
 public:
  explicit Parser(Stage stage) : linking_(stage == Stage::Link) { options_.uniform_groups = false; }

  Options parse(const std::vector<std::string>& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (option_needs_value(words[i])) {
        if (++i == words.size()) throw BadOption(concat("'", words.back(), "' needs a value"));
        // An empty directory is the working one, which is always searched.
        if (!words[i].empty() || words[i - 1] != "-I") add(words[i - 1] + words[i]);
      } else {
        add(words[i]);
      }
    }
    if (options_.enable_link_options && !options_.create_library)
      throw BadOption("'-enable-link-options' needs '-create-library'");
    if (options_.language_version < 200) options_.uniform_groups = true;
    return std::move(options_);
  }

 private:
  void add(const std::string& word) {
    if (const Flag* flag = std::ranges::find(flags, word, &Flag::name); flag != std::end(flags)) {
      check_stage(word, flag->traits);
      if (flag->apply != nullptr) flag->apply(options_);
      if ((flag->traits & ForClang) != 0) options_.clang_arguments.push_back(word);
      return;
    }
    if (word.starts_with(standard_option))
      parse_standard(word, options_);
    else if (option_needs_value(word))
      throw BadOption(concat("'", word, "' needs a value"));
    else if (!takes_value(word) && !is_warning_option(word))
      throw BadOption(concat("unknown option '", word, "'"));
    check_stage(word, Compiles);
    options_.clang_arguments.push_back(word);
  }

  void check_stage(std::string_view word, int traits) const {
    if ((traits & (linking_ ? Links : Compiles)) == 0)
      throw BadOption(
          concat("'", word, "' is not an option for ", linking_ ? "linking" : "compiling"));
  }

  bool linking_;
  Options options_;
};

}  // namespace

bool option_needs_value(std::string_view word) { return word.size() == 2 && takes_value(word); }

Result<Options> parse_options(std::string_view text, Stage stage) {
  try {
    return {.ok = true, .value = Parser(stage).parse(split_words(text))};
  } catch (const BadOption& error) {
    return {.log = error.what()};
  }
}

}  // namespace indium::compiler
