// A race-free OpenCL C program with no undefined behaviour, and its launch.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace indium::generator {

struct Type {
  enum Kind : uint8_t { Signed, Unsigned, Float };

  Kind kind = Signed;
  unsigned bits = 32;
  unsigned lanes = 1;

  bool operator==(const Type&) const = default;
  Type with_lanes(unsigned count) const { return {kind, bits, count}; }
  Type with_kind(Kind other) const { return {other, bits, lanes}; }
  uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }
};

constexpr Type int_type{Type::Signed, 32};
constexpr Type uint_type{Type::Unsigned, 32};
constexpr Type ulong_type{Type::Unsigned, 64};

// The bits of each lane, zero-extended.
using Value = std::array<uint64_t, 16>;

enum class Storage : uint8_t { Private, Local, Global };

// Each member of a struct is a variable of its own, named like `s.m0`.
struct Variable {
  std::string name;
  Type type;
  unsigned length = 0;  // 0 if it is no array.
  Storage storage = Storage::Private;
  bool is_uniform = false;  // Every work-item of a group holds the same value.
  unsigned slot = 0;        // Of its first element, among all of its storage.
};

// clang-format off
enum class Op : uint8_t {
  // Infix.
  Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Equal, NotEqual, Less, LessEqual, Both, Either,
  // Built-in functions.
  Min, Max, Rotate, MulHigh, AddSat, Popcount, Clz, FMin, FMax, FAbs, Floor, Fma,
  // Queries of axis `lanes[0]`.
  GlobalId, GlobalSize, GlobalOffset, LocalId, LocalSize, GroupId, GroupCount,
  Constant,
  Read,         // Of `variable`; an array's index is the operand.
  Convert,      // From a float to an integer, it saturates.
  Reinterpret,
  Conditional,
  Swizzle,      // Picks `lanes`.
  Compose,
  Digest,       // Any value as a ulong, alike for all NaNs and for both zeros.
};
// clang-format on

struct Expression {
  Op op = Op::Constant;
  Type type;
  std::vector<Expression> operands;
  std::vector<uint64_t> lanes;  // A constant's bits.
  const Variable* variable = nullptr;
  // Other signed arithmetic is written with unsigned types.
  bool never_overflows = false;
};

struct Record {
  std::string name;
  std::vector<const Variable*> members;
};

struct Function;

struct Statement {
  enum Kind : uint8_t {
    Block,
    Assign,      // `target`, a read or a swizzle of one, takes `value`.
    Atomic,      // `target` is combined with `value` by `op`.
    CopyRecord,  // To `records[0]` from `records[1]`.
    Call,        // `target` = callee(the values of the assignments in `body`, `records`).
    If,          // `body` is the two arms.
    For,         // `body` is the set-up, the step and a block; so too for the next two.
    While,
    DoWhile,
    Switch,    // `body` is case 0, case 1 and so on; the last is the default.
    Labelled,  // `body` is blocks with the labels `label`, `label` + 1 and so on.
    Barriers,  // `body` between two barriers; the only place where local memory is written.
    Break,
    Continue,
    Goto,
    Return,  // A helper's result is `value`.
  };

  Kind kind = Block;
  Expression target;
  Expression value;  // Or the condition.
  std::vector<Statement> body;
  Op op = Op::Add;
  unsigned label = 0;
  const Function* callee = nullptr;
  std::vector<const Record*> records;
  bool is_uniform = false;    // A whole group takes the same way through it.
  bool is_essential = false;  // Without it, the program might race, hang or read garbage.
};

struct Function {
  std::string name;
  // A helper also takes one struct by address and one by value, which are its first two records.
  std::vector<const Variable*> params;
  const Variable* result = nullptr;  // Null for the kernel.
  std::vector<const Variable*> locals;
  std::deque<Record> records;
  Statement body;
};

using Extent = std::array<uint64_t, 3>;

struct Program {
  std::deque<Variable> variables;
  std::deque<Function> functions;  // The kernel is last. All its records have one type.
  std::vector<const Variable*> buffers;
  std::vector<const Variable*> tiles;  // In local memory, with an element for each work-item.
  std::vector<Value> global_memory;    // As it is before the launch.
  std::string options;

  unsigned dimensions = 1;
  Extent global_size{1, 1, 1};
  Extent local_size{1, 1, 1};
  Extent offset{};
  bool uses_groups = false;
  bool requires_local_size = false;
};

struct Features {
  bool doubles = false;
  bool partial_groups = false;
  bool hidden_uniformity = false;  // Many uniform conditions look as if they were not.
  bool all_types =
      true;  // Or mostly int and uint, which compile faster and so try more control flow.
};

Program generate(uint64_t seed, const Features& features);

std::string name_of(Type type);

// Its kernel is `generated`, and takes the buffers.
std::string print(const Program& program);

// Global memory after the launch.
std::vector<Value> evaluate(const Program& program);

}  // namespace indium::generator
