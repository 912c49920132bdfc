// The spellings that the printer and the parser share. Each parse function throws Error.
#pragma once

#include <functional>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir::syntax {

std::string type_text(Type type);
std::optional<Type> find_type(std::string_view word);

// One lane of a constant.
std::string literal_text(Type type, uint64_t bits);
uint64_t parse_literal(Type type, std::string_view word);
// The type of a constant operand of `user` that is written without one.
Type implied_type(const Value& user, bool is_true_or_false);

uint64_t parse_number(std::string_view word, int base = 10);

// Between bytes and a string in quotes, where a backslash and two hex digits stand for any byte.
std::string quote(std::string_view bytes);
std::string unquote(std::string_view token);
bool is_word_character(char character);

// A member of a record, written `name=value`, or just `name` for a flag that is set.
struct Field {
  std::string_view name;
  std::function<std::string()> get;
  std::function<void(std::string_view)> set;
};
using Fields = std::vector<Field>;

Fields fields_of(Attributes& attributes);  // All but the axis, which is a bare x, y or z.
Fields fields_of(SourceLine& line);
Fields fields_of(SourceVariable& variable);
Fields fields_of(FunctionFlags& flags);
Fields fields_of(Global& global);
Fields fields_of(abi::KernelInfo& kernel);
Fields fields_of(abi::KernelArg& arg);

// What the text of an access means when it gives no `align`: the size of an element.
uint32_t default_alignment(const Value& instruction);

}  // namespace indium::nir::syntax
