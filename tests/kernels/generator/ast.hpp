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

  // An array's index is spelt as two if it has `columns`, and `suffix` follows: s.parts[i][j].x.
  unsigned columns = 0;
  std::string suffix;
  // In a union: the array whose bytes these elements are.
  const Variable* overlaid = nullptr;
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

// A lock is two uints that start as zero. Only a ticket lock uses the second.
enum class Protocol : uint8_t { Exchange, CompareExchange, ReadThenExchange, Ticket };

struct Statement {
  enum Kind : uint8_t {
    Block,
    Assign,      // `target`, a read or a swizzle of one, takes `value`.
    Atomic,      // `target` is combined with `value` by `op`.
    CopyRecord,  // To `records[0]` from `records[1]`.
    // The next two do all the assignments in `body` at once. This one zeroes the other members.
    InitialiseRecord,
    CopyPart,   // They make up the copy of one element of an array of structs.
    Call,       // `target` = callee(the values of the assignments in `body`, `records`).
    Locked,     // `body` while holding the lock at `target`.
    SideEntry,  // If `value` holds, the loop `body[0]` starts at the Label `label` within it.
    Label,
    If,   // `body` is the two arms.
    For,  // `body` is the set-up, the step and a block; so too for the next two.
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
  // A call's are at the indices below.
  std::vector<const Record*> records;
  Protocol protocol = Protocol::Exchange;
  bool is_uniform = false;    // A whole group takes the same way through it.
  bool is_essential = false;  // Without it, the program might race, hang or read garbage.
};

// Where a call's `value` does not hold, it passes the address of the other record.
enum CallRecord : uint8_t { ByAddress, ByValue, Returned, OtherByAddress };

struct Function {
  std::string name;
  // A helper also takes one struct by address and one by value, which are its first two records.
  std::vector<const Variable*> params;
  const Variable* result = nullptr;  // Null for the kernel.
  std::vector<const Variable*> locals;
  std::deque<Record> records;
  Statement body;
  bool returns_record = false;  // It returns its second record, and not `result`.
  bool is_noinline = false;
  unsigned calls_run = 1;  // At most so many calls follow from one of it, which is counted too.
};

using Extent = std::array<uint64_t, 3>;

struct Program {
  std::deque<Variable> variables;
  std::deque<Function> functions;  // The kernel is last. All its records have one type.
  std::vector<const Variable*> buffers;
  std::vector<const Variable*> tiles;        // In local memory, with an element for each work-item.
  std::vector<const Variable*> lock_memory;  // Local locks and what they guard.
  std::vector<Value> global_memory;          // As it is before the launch.
  std::string record_definition;             // Of the type `Record`.
  bool restricts_buffers = false;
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

  // A program has these only on request, and then many of them.
  bool is_long = false;       // Thousands of basic blocks, with short expressions.
  bool mixed_widths = false;  // Scalars, and buffers to store them in, of each width.
  bool side_entries = false;  // Gotos into loops, and sums that stay in global memory.
  bool call_trees = false;
  bool locks = false;  // Work-items that run in lockstep may never get one.
  bool aggregates = false;
};

Program generate(uint64_t seed, const Features& features);

std::string name_of(Type type);
std::string declaration(const Variable& variable);

// Its kernel is `generated`, and takes the buffers.
std::string print(const Program& program);

// Global memory after the launch.
std::vector<Value> evaluate(const Program& program);

}  // namespace indium::generator
