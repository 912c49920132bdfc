#include <algorithm>
#include <bit>

#include "tests/kernels/generator/arithmetic.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using util::concat;

// In the order of Op.
constexpr std::string_view spellings =
    "+ - * / % & | ^ << >> == != < <= && || "
    "min max rotate mul_hi add_sat popcount clz fmin fmax fabs floor fma "
    "get_global_id get_global_size get_global_offset get_local_id get_local_size get_group_id "
    "get_num_groups";

std::string spelling(Op op) {
  return std::string(util::split(spellings, ' ').at(static_cast<size_t>(op)));
}

std::string join(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += text.empty() ? part : ", " + part;
  return text;
}

std::string literal(Type type, uint64_t bits) {
  if (type.kind == Type::Float)
    return std::to_string(to_real(type, bits)) + (type.bits == 32 ? "f" : "");
  const std::string digits = concat(bits, type.bits == 64 ? "ul" : "u");
  if (type == int_type && bits <= INT32_MAX) return concat(bits);
  return type == uint_type || type == ulong_type ? digits : concat("(", name_of(type), ")", digits);
}

std::string digest_function(Type type) {
  std::string text =
      concat("ulong digest_", name_of(type), "(", name_of(type), " v) {\n  ulong sum = 0;\n");
  const std::string bits = name_of({Type::Unsigned, type.bits});
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const std::string part = type.lanes > 1 ? concat("v.s", "0123456789abcdef"[lane]) : "v";
    const std::string guard =
        type.kind == Type::Float ? concat("!(fabs(", part, ") > 0) ? 0 : ") : "";
    text += concat("  sum = sum * 31 + (", guard, "as_", bits, "(", part, "));\n");
  }
  return text + "  return sum;\n}\n";
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string print() {
    for (const Function& function : program_.functions) print(function);
    std::string prelude = "#pragma OPENCL FP_CONTRACT OFF\n" + program_.record_definition;
    for (Type type : digested_) prelude += digest_function(type);
    return prelude + text_;
  }

 private:
  void line(const std::string& text) {
    if (text.starts_with('}')) --depth_;
    text_ += std::string(2 * depth_, ' ') + text + "\n";
    if (text.ends_with('{')) ++depth_;
  }

  std::vector<std::string> texts_of(const std::vector<Expression>& expressions) {
    std::vector<std::string> texts;
    for (const Expression& expression : expressions) texts.push_back(text_of(expression));
    return texts;
  }

  // Undoes C's promotion of small scalars, so that each expression has exactly its type.
  static std::string exactly(Type type, const std::string& text) {
    return type.lanes == 1 && type.bits < 32 ? concat("(", name_of(type), ")(", text, ")")
                                             : concat("(", text, ")");
  }

  std::string infix(const Expression& expression) {
    const Type type = expression.type;
    const std::vector<std::string> sides = texts_of(expression.operands);
    const std::string op = concat(" ", spelling(expression.op), " ");
    const bool can_overflow = (expression.op <= Op::Mul || expression.op == Op::Shl) &&
                              type.kind != Type::Float && !expression.never_overflows;
    if (can_overflow && type.lanes == 1 && type != uint_type && type != ulong_type) {
      const std::string wide = type.bits == 64 ? "(ulong)" : "(uint)";
      return concat("(", name_of(type), ")(", wide, sides[0], op, wide, sides[1], ")");
    }
    if (!can_overflow || type.kind == Type::Unsigned)
      return exactly(type, sides[0] + op + sides[1]);
    const std::string as_unsigned = concat("as_", name_of(type.with_kind(Type::Unsigned)), "(");
    return concat("as_", name_of(type), "(", as_unsigned, sides[0], ")", op, as_unsigned, sides[1],
                  "))");
  }

  std::string conversion(const Expression& expression, const std::string& operand) {
    const Type to = expression.type;
    if (expression.operands[0].type.kind == Type::Float && to.kind != Type::Float)
      return concat("convert_", name_of(to), "_sat(", operand, ")");
    return to.lanes > 1 ? concat("convert_", name_of(to), "(", operand, ")")
                        : concat("(", name_of(to), ")", operand);
  }

  std::string element(const Expression& read) {
    const Variable& variable = *read.variable;
    if (read.operands.empty()) return variable.name;
    const Expression& index = read.operands[0];
    const unsigned columns = variable.columns;
    if (columns != 0 && index.op == Op::Constant)
      return concat(variable.name, "[", index.lanes[0] / columns, "][", index.lanes[0] % columns,
                    "]");
    const std::string text = text_of(index);
    if (columns == 0) return concat(variable.name, "[", text, "]");
    return concat(variable.name, "[", text, " / ", columns, "][", text, " % ", columns, "]");
  }

  std::string text_of(const Expression& expression) {
    const Op op = expression.op;
    if (op <= Op::Either) return infix(expression);
    if (op == Op::Read) return element(expression) + expression.variable->suffix;
    std::vector<std::string> parts = texts_of(expression.operands);
    if (op <= Op::Fma) return concat(spelling(op), "(", join(parts), ")");
    if (op <= Op::GroupCount) return concat(spelling(op), "(", expression.lanes[0], ")");
    const std::string type = name_of(expression.type);
    switch (op) {
      case Op::Constant:
        for (uint64_t bits : expression.lanes)
          parts.push_back(literal(expression.type.with_lanes(1), bits));
        if (parts.size() == 1) return parts[0];
        [[fallthrough]];
      case Op::Compose: return concat("((", type, ")(", join(parts), "))");
      case Op::Convert: return conversion(expression, parts[0]);
      case Op::Reinterpret: return concat("as_", type, "(", parts[0], ")");
      case Op::Conditional:
        return exactly(expression.type, concat(parts[0], " ? ", parts[1], " : ", parts[2]));
      case Op::Swizzle:
        parts[0] += ".s";
        for (uint64_t lane : expression.lanes) parts[0] += "0123456789abcdef"[lane];
        return parts[0];
      default:
        const Type digested = expression.operands[0].type;
        if (std::ranges::count(digested_, digested) == 0) digested_.push_back(digested);
        return concat("digest_", name_of(digested), "(", parts[0], ")");
    }
  }

  std::string assignment(const Statement& statement) {
    return concat(text_of(statement.target), " = ", text_of(statement.value));
  }

  std::string atomic(const Statement& statement) {
    const Op op = statement.op;
    const std::string name = op == Op::Add ? "add" : op == Op::Xor ? "xor" : spelling(op);
    return concat("atomic_", name, "(&", text_of(statement.target), ", ", text_of(statement.value),
                  ");");
  }

  std::string call(const Statement& statement) {
    std::vector<std::string> arguments;
    for (const Statement& binding : statement.body) arguments.push_back(text_of(binding.value));
    const std::vector<const Record*>& records = statement.records;
    const std::string address = "&" + records[ByAddress]->name;
    arguments.push_back(records.size() > OtherByAddress
                            ? concat(text_of(statement.value), " ? ", address, " : &",
                                     records[OtherByAddress]->name)
                            : address);
    arguments.push_back(records[ByValue]->name);
    for (const auto* memory : {&program_.buffers, &program_.tiles, &program_.lock_memory})
      for (const Variable* variable : *memory) arguments.push_back(variable->name);
    const Function& callee = *statement.callee;
    return concat(callee.returns_record ? records[Returned]->name : text_of(statement.target),
                  " = ", callee.name, "(", join(arguments), ");");
  }

  std::string initialisation(const Statement& statement) {
    const std::string& record = statement.records[0]->name;
    std::vector<std::string> parts;
    for (const Statement& part : statement.body)
      parts.push_back(assignment(part).substr(record.size()));
    // Clang has separate code for a declaration and for a compound literal.
    return parts.size() % 2 == 0
               ? concat(record, " = (Record){", join(parts), "};")
               : concat("{ Record fresh = {", join(parts), "}; ", record, " = fresh; }");
  }

  static const char* acquisition(Protocol protocol) {
    switch (protocol) {
      case Protocol::Exchange: return "while (atomic_xchg(lock, 1)) {}";
      case Protocol::CompareExchange: return "while (atomic_cmpxchg(lock, 0, 1) != 0) {}";
      case Protocol::ReadThenExchange:
        return "do { while (*lock) {} } while (atomic_xchg(lock, 1));";
      default: return "for (uint ticket = atomic_inc(lock); atomic_or(lock + 1, 0) != ticket;) {}";
    }
  }

  void print_locked(const Statement& statement) {
    const bool is_local = statement.target.variable->storage == Storage::Local;
    const char* fence =
        is_local ? "mem_fence(CLK_LOCAL_MEM_FENCE);" : "mem_fence(CLK_GLOBAL_MEM_FENCE);";
    line("{");
    line(concat("volatile ", is_local ? "local" : "global", " uint* lock = &",
                text_of(statement.target), ";"));
    line(acquisition(statement.protocol));
    line(fence);
    for (const Statement& inner : statement.body) print(inner);
    line(fence);
    line(statement.protocol == Protocol::Ticket ? "atomic_inc(lock + 1);"
                                                : "atomic_xchg(lock, 0);");
    line("}");
  }

  void print_loop(const Statement& loop) {
    const std::string condition = text_of(loop.value);
    if (loop.kind == Statement::For) {
      line(concat("for (", assignment(loop.body[0]), "; ", condition, "; ",
                  assignment(loop.body[1]), ") {"));
    } else {
      print(loop.body[0]);
      line(loop.kind == Statement::While ? concat("while (", condition, ") {") : "do {");
      print(loop.body[1]);
    }
    print(loop.body[2]);
    line(loop.kind == Statement::DoWhile ? concat("} while (", condition, ");") : "}");
  }

  void print_if(const Statement& statement) {
    line(concat("if (", text_of(statement.value), ") {"));
    print(statement.body[0]);
    if (!statement.body[1].body.empty()) line("} else {");
    print(statement.body[1]);
    line("}");
  }

  // A switch, or blocks with labels.
  void print_parts(const Statement& statement) {
    const bool is_switch = statement.kind == Statement::Switch;
    line(is_switch ? concat("switch (", text_of(statement.value), ") {") : "{");
    for (size_t index = 0; index < statement.body.size(); ++index) {
      if (is_switch)
        line(index + 1 < statement.body.size() ? concat("case ", index, ":;") : "default:;");
      else
        line(concat("label", statement.label + index, ":;"));
      print(statement.body[index]);
    }
    line("}");
  }

  void print(const Statement& statement) {
    switch (statement.kind) {
      case Statement::Block:
        for (const Statement& inner : statement.body) print(inner);
        return;
      case Statement::Assign: return line(assignment(statement) + ";");
      case Statement::Atomic: return line(atomic(statement));
      case Statement::CopyRecord:
        return line(concat(statement.records[0]->name, " = ", statement.records[1]->name, ";"));
      case Statement::InitialiseRecord: return line(initialisation(statement));
      case Statement::CopyPart:
        return line(concat(element(statement.body[0].target), " = ",
                           element(statement.body[0].value), ";"));
      case Statement::Locked: return print_locked(statement);
      case Statement::SideEntry:
        line(concat("if (", text_of(statement.value), ") goto label", statement.label, ";"));
        return print(statement.body[0]);
      case Statement::Label: return line(concat("label", statement.label, ":;"));
      case Statement::Call: return line(call(statement));
      case Statement::If: return print_if(statement);
      case Statement::For:
      case Statement::While:
      case Statement::DoWhile: return print_loop(statement);
      case Statement::Switch:
      case Statement::Labelled: return print_parts(statement);
      case Statement::Barriers:
        line("barrier(CLK_LOCAL_MEM_FENCE);");
        print(statement.body[0]);
        return line("barrier(CLK_LOCAL_MEM_FENCE);");
      case Statement::Break: return line("break;");
      case Statement::Continue: return line("continue;");
      case Statement::Goto: return line(concat("goto label", statement.label, ";"));
      case Statement::Return:
        if (function_->returns_record)
          return line(concat("return ", function_->records[ByValue].name, ";"));
        return line(statement.target.variable != nullptr
                        ? concat("return ", text_of(statement.value), ";")
                        : "return;");
    }
  }

  std::vector<const Variable*> local_arrays() const {
    std::vector<const Variable*> arrays = program_.tiles;
    arrays.insert(arrays.end(), program_.lock_memory.begin(), program_.lock_memory.end());
    return arrays;
  }

  std::string signature(const Function& function) const {
    const bool is_helper = function.result != nullptr;
    std::vector<std::string> params;
    for (const Variable* param : function.params) params.push_back(declaration(*param));
    if (is_helper) params.push_back("Record* shared, Record " + function.records[1].name);
    for (const Variable* buffer : program_.buffers)
      params.push_back(concat("global ", name_of(buffer->type), "* ",
                              program_.restricts_buffers ? "restrict " : "", buffer->name));
    if (is_helper) {
      for (const Variable* array : local_arrays())
        params.push_back(concat("local ", name_of(array->type), "* ", array->name));
      return concat(function.is_noinline ? "__attribute__((noinline)) " : "",
                    function.returns_record ? "Record" : name_of(function.result->type), " ",
                    function.name, "(", join(params), ")");
    }
    const auto [x, y, z] = program_.local_size;
    const std::string required =
        concat("__attribute__((reqd_work_group_size(", x, ", ", y, ", ", z, ")))\n");
    return concat(program_.requires_local_size ? required : "", "kernel void ", function.name, "(",
                  join(params), ")");
  }

  void print(const Function& function) {
    const bool is_helper = function.result != nullptr;
    function_ = &function;
    line(concat("\n", signature(function), " {"));
    if (!is_helper)
      for (const Variable* array : local_arrays()) line(concat("local ", declaration(*array), ";"));
    for (const Variable* local : function.locals) line(declaration(*local) + ";");
    for (size_t index = is_helper ? 2 : 0; index < function.records.size(); ++index)
      line(concat("Record ", function.records[index].name, ";"));
    print(function.body);
    line("}");
  }

  const Program& program_;
  const Function* function_ = nullptr;
  std::string text_;
  size_t depth_ = 0;
  std::vector<Type> digested_;
};

}  // namespace

std::string name_of(Type type) {
  constexpr const char* integers[] = {"char", "short", "int", "long"};
  const char* real = type.bits == 32 ? "float" : "double";
  return concat(type.kind == Type::Unsigned ? "u" : "",
                type.kind == Type::Float ? real : integers[std::countr_zero(type.bits / 8)],
                type.lanes > 1 ? concat(type.lanes) : "");
}

std::string declaration(const Variable& variable) {
  std::string text = concat(name_of(variable.type), " ", variable.name);
  if (variable.columns != 0)
    return concat(text, "[", variable.length / variable.columns, "][", variable.columns, "]");
  return variable.length != 0 ? concat(text, "[", variable.length, "]") : text;
}

std::string print(const Program& program) { return Printer(program).print(); }

}  // namespace indium::generator
