#include <algorithm>
#include <unordered_map>
#include <utility>

#include "nir-lite/ir/syntax.hpp"
#include "nir-lite/ir/text.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using namespace syntax;
using util::concat;

// The tokens of one line: words, strings, `->` and single punctuation marks.
class Line {
 public:
  explicit Line(std::string_view text) {
    while (!text.empty() && !text.starts_with("//")) {
      const size_t length = token_length(text);
      if (static_cast<uint8_t>(text[0]) > ' ') tokens_.push_back(text.substr(0, length));
      text.remove_prefix(length);
    }
  }

  bool at_end() const { return next_ == tokens_.size(); }
  std::string_view peek(size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : "";
  }
  std::string_view take() {
    if (at_end()) throw Error("the line ends too soon");
    return tokens_[next_++];
  }
  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) throw Error(concat("expected '", token, "', not '", peek(), "'"));
  }

  // Items with commas between them, up to and including `close`.
  void list(std::string_view close, const std::function<void()>& item) {
    if (accept(close)) return;
    do {
      item();
    } while (accept(","));
    expect(close);
  }

  Type type() {
    const std::string_view word = take();
    if (const std::optional<Type> type = find_type(word)) return *type;
    throw Error(concat("'", word, "' is not a type"));
  }

  std::string symbol() {
    expect("@");
    return peek().starts_with('"') ? unquote(take()) : std::string(take());
  }

  // Returns whether the next token named one of `fields`.
  bool field(const Fields& fields) {
    const auto found = std::ranges::find(fields, peek(), &Field::name);
    if (found == fields.end()) return false;
    take();
    found->set(accept("=") ? take() : "true");
    return true;
  }
  void fields(const Fields& fields) {
    while (field(fields)) continue;
  }

 private:
  static size_t token_length(std::string_view text) {
    if (text.starts_with("->")) return 2;
    if (text[0] == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
    return std::max<size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin(), 1);
  }

  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
};

Op find_op(std::string_view word) {
  const auto found = std::ranges::find(op_table, word, &OpInfo::name);
  if (found == std::end(op_table)) throw Error(concat("'", word, "' is not an operation"));
  return static_cast<Op>(found - op_table);
}

// A name may be used before it is defined, so whatever uses names waits until all are known.
class Parser {
 public:
  std::unique_ptr<Module> parse(std::string_view text) {
    try {
      while (!text.empty()) {
        const size_t end = std::min(text.find('\n'), text.size());
        ++line_number_;
        Line line(text.substr(0, end));
        if (!line.at_end()) read_line(line);
        text.remove_prefix(std::min(end + 1, text.size()));
      }
      if (body_ != nullptr) throw Error("a function lacks its closing brace");
      for (auto& [number, line, finish] : postponed_) {
        line_number_ = number;
        finish(line);
        expect_end(line);
      }
    } catch (const Error& error) {
      throw Error(concat("line ", line_number_, ": ", error.what()));
    }
    return std::move(module_);
  }

 private:
  struct Body {
    Function* function;
    std::unordered_map<std::string_view, Value*> values;
    std::unordered_map<std::string_view, Block*> blocks;
  };
  struct Postponed {
    size_t number;
    Line line;
    std::function<void(Line&)> finish;
  };

  static void expect_end(const Line& line) {
    if (!line.at_end()) throw Error(concat("unexpected '", line.peek(), "'"));
  }

  void postpone(Line& line, std::function<void(Line&)> finish) {
    postponed_.push_back({line_number_, std::exchange(line, Line("")), std::move(finish)});
  }

  template <typename T>
  static void define(std::unordered_map<std::string_view, T*>& names, std::string_view name,
                     T* thing) {
    if (!names.emplace(name, thing).second) throw Error(concat("'", name, "' is defined twice"));
  }

  template <typename T>
  static T* look_up(const std::unordered_map<std::string_view, T*>& names, std::string_view name) {
    if (!names.contains(name)) throw Error(concat("'", name, "' is not defined"));
    return names.at(name);
  }

  void read_line(Line& line) {
    if (body_ != nullptr) {
      read_body_line(line);
    } else if (line.accept("file")) {
      module_->files.push_back({unquote(line.take())});
    } else if (line.accept("variables")) {
      module_->variables.emplace_back();
    } else if (!module_->variables.empty() && line.accept("variable")) {
      line.fields(fields_of(module_->variables.back().emplace_back()));
    } else if (line.accept("global")) {
      read_global(line);
    } else if (!module_->globals.empty() && line.accept("relocation")) {
      postpone(line, [this, global = module_->globals.back().get()](Line& rest) {
        global->relocations.push_back({parse_number(rest.take()), read_global_name(rest)});
      });
    } else {
      line.expect("func");
      read_signature(line);
    }
    expect_end(line);
  }

  void read_global(Line& line) {
    Global* global = module_->add_global({.name = line.symbol()});
    if (line.accept("#")) line.take();
    line.fields(fields_of(*global));
  }

  // `#n` picks among globals of one name.
  Global* read_global_name(Line& line) {
    const std::string name = line.symbol();
    uint64_t earlier = line.accept("#") ? parse_number(line.take()) : 0;
    for (const auto& global : module_->globals)
      if (global->name == name && earlier-- == 0) return global.get();
    throw Error(concat("there is no global @", name));
  }

  void read_signature(Line& line) {
    const std::string name = line.symbol();
    if (module_->find_function(name) != nullptr)
      throw Error(concat("@", name, " is defined twice"));
    Function* function = module_->add_function(name, void_type);
    Body& body = bodies_.emplace_back(Body{function});
    line.expect("(");
    line.list(")", [&] {
      const std::string_view param = line.take();
      line.expect(":");
      define(body.values, param, function->add_param(line.type()));
    });
    if (line.accept("->")) function->result = line.type();
    line.fields(fields_of(static_cast<FunctionFlags&>(*function)));
    if (line.accept("{")) body_ = &body;
  }

  void read_body_line(Line& line) {
    Function& function = *body_->function;
    if (line.accept("}")) {
      body_ = nullptr;
    } else if (line.peek(1) == ":") {
      define(body_->blocks, line.take(), function.add_block());
      line.take();
    } else if (line.accept("kernel")) {
      line.fields(fields_of(function.kernel.emplace()));
    } else if (function.kernel && line.accept("arg")) {
      line.fields(fields_of(function.kernel->args.emplace_back()));
    } else {
      read_instruction(line);
    }
  }

  void read_instruction(Line& line) {
    Function& function = *body_->function;
    const std::string_view name = line.peek().starts_with('%') ? line.take() : "";
    if (!name.empty()) line.expect("=");
    const Op op = find_op(line.take());
    Value* value = function.create(op, name.empty() ? void_type : line.type());
    if (!name.empty()) define(body_->values, name, value);
    value->move_to(function.blocks().empty() ? function.add_block() : function.blocks().back());
    postpone(line, [this, value, body = body_](Line& rest) {
      read_operands(rest, *body, *value);
      if (rest.accept("["))
        rest.list("]", [&] { value->literals.push_back(parse_number(rest.take())); });
      read_attributes(rest, *value);
    });
  }

  void read_operands(Line& line, const Body& body, Value& value) {
    if (value.is(Op::Call)) {
      const std::string name = line.symbol();
      value.callee = module_->find_function(name);
      if (value.callee == nullptr) throw Error(concat("there is no function @", name));
      line.expect("(");
      line.list(")", [&] { value.add_operand(read_operand(line, body, value)); });
      return;
    }
    if (line.at_end() || line.peek(1) == "=" || axis_of(line.peek())) return;
    do {
      if (value.is(Op::Phi)) {
        Block* from = look_up(body.blocks, line.take());
        line.expect(":");
        value.add_incoming(read_operand(line, body, value), from);
      } else if (value.is(Op::Jump) || (value.is(Op::Branch) && !value.operands().empty())) {
        value.add_block(look_up(body.blocks, line.take()));
      } else {
        value.add_operand(read_operand(line, body, value));
      }
    } while (line.accept(","));
  }

  Value* read_operand(Line& line, const Body& body, const Value& user) {
    Function& function = *body.function;
    if (line.peek().starts_with('%')) return look_up(body.values, line.take());
    if (line.peek() == "@") return function.address_of(read_global_name(line));
    const Type implied = implied_type(user, line.peek() == "true" || line.peek() == "false");
    const Type type = find_type(line.peek()) ? line.type() : implied;
    if (line.accept("undef")) return function.undef(type);
    if (!line.accept("<")) return function.constant(type, parse_literal(type, line.take()));
    std::vector<uint64_t> lanes;
    line.list(">", [&] { lanes.push_back(parse_literal(type, line.take())); });
    if (lanes.size() != type.lanes) throw Error("the constant has the wrong number of lanes");
    return function.constant_lanes(type, std::move(lanes));
  }

  static std::optional<uint8_t> axis_of(std::string_view word) {
    if (word != "x" && word != "y" && word != "z") return std::nullopt;
    return word[0] - 'x';
  }

  static void read_attributes(Line& line, Value& value) {
    value.attributes.align = default_alignment(value);
    if (axis_of(line.peek())) value.attributes.axis = *axis_of(line.take());
    if (line.at_end()) return;
    line.fields(fields_of(value.attributes));
    line.fields(fields_of(value.line));
  }

  std::unique_ptr<Module> module_ = std::make_unique<Module>();
  std::deque<Body> bodies_;
  Body* body_ = nullptr;  // The one being read.
  std::vector<Postponed> postponed_;
  size_t line_number_ = 0;
};

}  // namespace

std::unique_ptr<Module> parse(std::string_view text) { return Parser().parse(text); }

}  // namespace indium::nir
