// nir-lite: modules of functions of blocks of values, in SSA form.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "nir-lite/abi/program_info.hpp"
#include "nir-lite/ir/ops.hpp"

namespace indium::nir {

class Block;
class Function;
class Module;
class Value;
struct Global;

// A program that cannot be compiled. Its text goes to the build log.
class Error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A fault of the compiler's own, caught before it could become wrong code.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& reason)
      : Error("internal compiler error: " + reason +
              "\nPlease report it. Building with -cl-opt-disable may avoid it.") {}
};

struct SourceLine {
  uint32_t file = 0;  // Index into Module::files.
  uint32_t line = 0;  // 0 when unknown.
  uint32_t column = 0;
  uint32_t call = 0;  // If it has been inlined: its number in Module::calls, from 1.
};

struct SourceFile {
  std::string name;
  std::vector<std::string> lines = {};  // As far as they are known.

  std::string_view text_of(uint32_t line) const {
    return line - 1 < lines.size() ? std::string_view(lines[line - 1]) : "";
  }
};

struct InlinedCall {
  SourceLine site;
  std::string callee;
};

// A private variable as the source declares it.
struct SourceVariable {
  std::string name;
  std::string type;       // For a debugger, as abi/debug_types.hpp writes it; or empty.
  uint32_t argument = 0;  // Its place among its function's parameters, from 1.
  uint64_t offset = 0;    // In its function's frame.
};

struct Use {
  Value* user;
  uint32_t index;
};

// An instruction and its result; or, outside any block, a constant, parameter or global's address.
class Value {
 public:
  Value(Op op, Type type, uint32_t id) : op(op), type(type), id_(id) {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  Op op;
  Type type;
  Attributes attributes;
  SourceLine line;
  std::vector<uint64_t> literals;
  Function* callee = nullptr;
  Global* global = nullptr;

  // Below Function::value_limit(), for side tables.
  uint32_t id() const { return id_; }
  bool is(Op other) const { return op == other; }
  bool is(Trait trait) const { return has_trait(op, trait); }
  // Whether it must stay even when its result is unused.
  bool has_effect() const;
  // Pure, or an invariant load.
  bool is_speculatable() const { return is(Pure) || (is(Op::Load) && attributes.invariant); }

  // The bits of a constant's lane, zero-extended.
  uint64_t lane_bits(unsigned lane) const { return literals[literals.size() == 1 ? 0 : lane]; }
  // The bits of a constant whose lanes are all alike; nothing for any other value.
  std::optional<uint64_t> constant_bits() const {
    return is(Op::Constant) && literals.size() == 1 ? std::optional(literals[0]) : std::nullopt;
  }

  std::span<Value* const> operands() const { return operands_; }
  Value* operand(size_t index) const { return operands_[index]; }
  void set_operand(size_t index, Value* value);
  void add_operand(Value* value);
  void clear_operands();
  void set_operands(std::span<Value* const> values);

  // In no particular order. Copy it before changing the users.
  const std::vector<Use>& uses() const { return uses_; }
  void replace_uses_with(Value* other);

  // A terminator's successors, or the blocks that a phi's operands arrive from.
  std::span<Block* const> blocks() const { return blocks_; }
  void add_block(Block* block);
  // On a terminator this updates predecessor lists, but no phi.
  void set_block(size_t index, Block* block);
  void replace_block(Block* from, Block* to);

  void add_incoming(Value* value, Block* from);
  Value* incoming(const Block* from) const;
  void remove_incoming(const Block* from);

  Block* block() const { return block_; }
  Value* next() const { return next_; }
  Value* previous() const { return previous_; }
  // Inserts or moves this before `position` in `block`, or to its end if `position` is null.
  void move_to(Block* block, Value* position = nullptr);
  // Leaves its block and drops its operands. The memory lives as long as the function.
  void erase();
  void replace_and_erase(Value* other) {
    replace_uses_with(other);
    erase();
  }

 private:
  void link_use(size_t index);
  void unlink_use(size_t index);
  void leave_block();

  uint32_t id_;
  std::vector<Value*> operands_;
  std::vector<uint32_t> use_positions_;  // Of each operand's entry in that operand's uses_.
  std::vector<Use> uses_;
  std::vector<Block*> blocks_;
  Block* block_ = nullptr;
  Value* next_ = nullptr;
  Value* previous_ = nullptr;
};

inline bool is_group_barrier(const Value& value) {
  return value.is(Op::Barrier) && value.attributes.scope >= Scope::WorkGroup;
}

// A sub-group's collective or barrier.
inline bool is_sub_group_operation(const Value& value) {
  return value.is(Op::Barrier) ? !is_group_barrier(value)
                               : value.is(Convergent) && !value.is(Writes);
}

// Phis, then other instructions, then one terminator.
class Block {
 public:
  Block(Function& function, uint32_t id) : function_(function), id_(id) {}

  // The loop body may erase or move the current instruction, but not the next.
  class Iterator {
   public:
    explicit Iterator(Value* at) : at_(at), next_(at != nullptr ? at->next() : nullptr) {}
    Value* operator*() const { return at_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    Value* at_;
    Value* next_;
  };
  Iterator begin() const { return Iterator(first_); }
  static Iterator end() { return Iterator(nullptr); }

  Function& function() const { return function_; }
  // Below Function::block_limit(), for side tables.
  uint32_t id() const { return id_; }
  Value* first() const { return first_; }
  Value* last() const { return last_; }
  Value* terminator() const { return last_ != nullptr && last_->is(Terminator) ? last_ : nullptr; }
  Value* first_non_phi() const;
  std::vector<Value*> phis() const;

  const std::vector<Block*>& predecessors() const { return predecessors_; }
  std::span<Block* const> successors() const {
    return terminator() != nullptr ? last_->blocks() : std::span<Block* const>();
  }

 private:
  friend class Value;
  Function& function_;
  uint32_t id_;
  Value* first_ = nullptr;
  Value* last_ = nullptr;
  std::vector<Block*> predecessors_;
};

enum class Linkage : uint8_t { Internal, Export, Import, Mergeable };

struct FunctionFlags {
  Linkage linkage = Linkage::Internal;  // An import has no blocks.
  bool no_inline = false;
  // It is in the form that a code generator wants, which the optimiser would undo.
  bool is_final = false;
};

class Function : public FunctionFlags {
 public:
  Function(Module& module, std::string name, Type result)
      : name(std::move(name)), result(result), module_(module) {}

  std::string name;
  Type result;
  // Set on kernels, with an entry for each parameter. An ArgKind::Value argument whose parameter is
  // a pointer is an aggregate, and the parameter points to the work-item's own copy.
  std::optional<abi::KernelInfo> kernel;
  std::string refusal;  // Why it has no blocks, if it has a definition that cannot be compiled.

  Module& module() const { return module_; }
  const std::vector<Value*>& params() const { return params_; }
  Value* add_param(Type type);
  // The caller sees to the uses of those that go, and to the calls.
  void set_params(std::vector<Value*> params) { params_ = std::move(params); }

  // The entry block comes first and has no predecessors; the order means nothing otherwise.
  const std::vector<Block*>& blocks() const { return blocks_; }
  Block* entry() const { return blocks_.front(); }
  Block* add_block();
  void set_entry(Block* block);
  // Erases the blocks and their instructions, and their entries in the phis of other blocks.
  void erase_blocks(std::span<Block* const> dead);

  // An instruction that is in no block yet.
  Value* create(Op op, Type type, std::span<Value* const> operands = {});
  // As create, with all of `original`, which may be another function's, but operands and blocks.
  Value* create_like(const Value& original);

  // Equal constants are one value.
  Value* constant(Type type, uint64_t bits) { return constant_lanes(type, {bits}); }
  Value* constant_lanes(Type type, std::vector<uint64_t> lanes);
  Value* undef(Type type);
  Value* address_of(Global* global);
  // This function's equal of another function's constant, undef or global address.
  Value* import(const Value& value);

  uint32_t value_limit() const { return static_cast<uint32_t>(values_.size()); }
  uint32_t block_limit() const { return static_cast<uint32_t>(block_storage_.size()); }

 private:
  Value* intern(Op op, Type type, std::vector<uint64_t> literals, Global* global);

  Module& module_;
  std::vector<Value*> params_;
  std::vector<Block*> blocks_;
  std::deque<Value> values_;
  std::deque<Block> block_storage_;
  std::multimap<uint64_t, Value*> interned_;
};

// A variable in the global, constant or local space.
struct Global {
  // The address of `target` is added to the 64-bit word at `offset`.
  struct Relocation {
    uint64_t offset;
    Global* target;
  };

  std::string name;
  Space space = Space::Global;
  Linkage linkage = Linkage::Internal;
  uint64_t size = 0;
  uint32_t align = 1;
  // Once laid out: where it is in the kernel's local memory, or in the program's block. A constant
  // without one is part of the kernel's code.
  std::optional<uint64_t> offset;
  util::Bytes initial;  // The rest is zero.
  std::vector<Relocation> relocations;
  std::string refusal;  // Why its initialiser cannot be compiled.
};

class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  std::vector<std::unique_ptr<Function>> functions;
  std::vector<std::unique_ptr<Global>> globals;
  std::vector<SourceFile> files;
  std::vector<InlinedCall> calls;
  // Those of one alloca each, for Attributes::variables.
  std::vector<std::vector<SourceVariable>> variables;
  std::vector<std::string> printf_strings;  // Once laid out: as in abi::ProgramInfo.

  // Adds a suffix to a name that is taken.
  Function* add_function(const std::string& name, Type result);
  Global* add_global(Global global);
  Function* find_function(std::string_view name) const;
  void erase_function(Function* function);
};

// A side table for values or blocks, which grows on demand.
template <typename Key, typename T>
class Table {
 public:
  T& operator[](const Key* key) {
    if (key->id() >= entries_.size()) entries_.resize(key->id() + 1);
    return entries_[key->id()];
  }
  const T& operator[](const Key* key) const {
    return key->id() < entries_.size() ? entries_[key->id()] : absent_;
  }

 private:
  std::deque<T> entries_;  // References survive growth.
  T absent_{};
};

template <typename T>
using ValueTable = Table<Value, T>;
template <typename T>
using BlockTable = Table<Block, T>;

}  // namespace indium::nir
