#include "nir-lite/ir/ir.hpp"

#include <algorithm>

namespace indium::nir {
namespace {

void erase_one(std::vector<Block*>& blocks, const Block* block) {
  blocks.erase(std::ranges::find(blocks, block));
}

}  // namespace

bool Value::has_effect() const {
  // Others wait for a vote among named members.
  const bool is_awaited = is(Op::SubGroupBallot) && operands_.size() > 1;
  return is(Writes) || is(Terminator) || attributes.is_volatile || is_awaited;
}

void Value::link_use(size_t index) {
  std::vector<Use>& uses = operands_[index]->uses_;
  use_positions_[index] = static_cast<uint32_t>(uses.size());
  uses.push_back({this, static_cast<uint32_t>(index)});
}

void Value::unlink_use(size_t index) {
  std::vector<Use>& uses = operands_[index]->uses_;
  const Use moved = uses.back();
  uses[use_positions_[index]] = moved;
  moved.user->use_positions_[moved.index] = use_positions_[index];
  uses.pop_back();
}

void Value::set_operand(size_t index, Value* value) {
  unlink_use(index);
  operands_[index] = value;
  link_use(index);
}

void Value::add_operand(Value* value) {
  operands_.push_back(value);
  use_positions_.push_back(0);
  link_use(operands_.size() - 1);
}

void Value::clear_operands() {
  for (size_t index = 0; index < operands_.size(); ++index) unlink_use(index);
  operands_.clear();
  use_positions_.clear();
}

void Value::set_operands(std::span<Value* const> values) {
  clear_operands();
  for (Value* value : values) add_operand(value);
}

void Value::replace_uses_with(Value* other) {
  if (other == this) return;
  while (!uses_.empty()) uses_.back().user->set_operand(uses_.back().index, other);
}

void Value::add_block(Block* block) {
  blocks_.push_back(block);
  if (is(Terminator) && block_ != nullptr) block->predecessors_.push_back(block_);
}

void Value::set_block(size_t index, Block* block) {
  if (is(Terminator) && block_ != nullptr) {
    erase_one(blocks_[index]->predecessors_, block_);
    block->predecessors_.push_back(block_);
  }
  blocks_[index] = block;
}

void Value::replace_block(Block* from, Block* to) {
  for (size_t index = 0; index < blocks_.size(); ++index)
    if (blocks_[index] == from) set_block(index, to);
}

void Value::add_incoming(Value* value, Block* from) {
  add_operand(value);
  blocks_.push_back(from);
}

Value* Value::incoming(const Block* from) const {
  const auto found = std::ranges::find(blocks_, from);
  return found != blocks_.end() ? operands_[found - blocks_.begin()] : nullptr;
}

void Value::remove_incoming(const Block* from) {
  const auto found = std::ranges::find(blocks_, from);
  if (found == blocks_.end()) return;
  set_operand(found - blocks_.begin(), operands_.back());
  *found = blocks_.back();
  unlink_use(operands_.size() - 1);
  operands_.pop_back();
  use_positions_.pop_back();
  blocks_.pop_back();
}

void Value::leave_block() {
  if (block_ == nullptr) return;
  if (is(Terminator))
    for (Block* successor : blocks_) erase_one(successor->predecessors_, block_);
  (previous_ != nullptr ? previous_->next_ : block_->first_) = next_;
  (next_ != nullptr ? next_->previous_ : block_->last_) = previous_;
  block_ = nullptr;
  next_ = previous_ = nullptr;
}

void Value::move_to(Block* block, Value* position) {
  if (position == this) return;
  leave_block();
  block_ = block;
  next_ = position;
  previous_ = position != nullptr ? position->previous_ : block->last_;
  (previous_ != nullptr ? previous_->next_ : block->first_) = this;
  (next_ != nullptr ? next_->previous_ : block->last_) = this;
  if (is(Terminator))
    for (Block* successor : blocks_) successor->predecessors_.push_back(block);
}

void Value::erase() {
  leave_block();
  clear_operands();
  blocks_.clear();
}

Value* Block::first_non_phi() const {
  Value* value = first_;
  while (value != nullptr && value->is(Op::Phi)) value = value->next();
  return value;
}

std::vector<Value*> Block::phis() const {
  std::vector<Value*> phis;
  for (Value* value = first_; value != nullptr && value->is(Op::Phi); value = value->next())
    phis.push_back(value);
  return phis;
}

Value* Function::add_param(Type type) { return params_.emplace_back(create(Op::Param, type)); }

Block* Function::add_block() {
  return blocks_.emplace_back(&block_storage_.emplace_back(*this, block_limit()));
}

void Function::set_entry(Block* block) {
  std::iter_swap(blocks_.begin(), std::ranges::find(blocks_, block));
}

void Function::erase_blocks(std::span<Block* const> dead) {
  std::vector<bool> is_dead(block_limit());
  for (Block* block : dead) is_dead[block->id()] = true;
  for (Block* block : dead) {
    for (Block* successor : block->successors())
      for (Value* phi : successor->phis()) phi->remove_incoming(block);
    for (Value* value : *block) value->erase();
  }
  std::erase_if(blocks_, [&](const Block* block) { return is_dead[block->id()]; });
}

Value* Function::create(Op op, Type type, std::span<Value* const> operands) {
  Value& value = values_.emplace_back(op, type, value_limit());
  for (Value* operand : operands) value.add_operand(operand);
  return &value;
}

Value* Function::create_like(const Value& original) {
  Value* value = create(original.op, original.type);
  value->attributes = original.attributes;
  value->line = original.line;
  value->literals = original.literals;
  value->callee = original.callee;
  value->global = original.global;
  return value;
}

Value* Function::intern(Op op, Type type, std::vector<uint64_t> literals, Global* global) {
  uint64_t hash = reinterpret_cast<uintptr_t>(global) + type.bits + uint64_t{type.lanes} * 256;
  for (uint64_t literal : literals) hash = hash * 0x9e3779b97f4a7c15 + literal;
  for (auto [entry, end] = interned_.equal_range(hash); entry != end; ++entry) {
    Value* known = entry->second;
    if (known->op == op && known->type == type && known->literals == literals &&
        known->global == global)
      return known;
  }
  Value* value = create(op, type);
  value->literals = std::move(literals);
  value->global = global;
  interned_.emplace(hash, value);
  return value;
}

Value* Function::constant_lanes(Type type, std::vector<uint64_t> lanes) {
  for (uint64_t& lane : lanes) lane = truncate_bits(lane, type.bits);
  if (std::ranges::adjacent_find(lanes, std::not_equal_to{}) == lanes.end()) lanes.resize(1);
  return intern(Op::Constant, type, std::move(lanes), nullptr);
}

Value* Function::undef(Type type) { return intern(Op::Undef, type, {}, nullptr); }

Value* Function::address_of(Global* global) {
  return intern(Op::GlobalAddress, Type::pointer(global->space), {}, global);
}

Value* Function::import(const Value& value) {
  return intern(value.op, value.type, value.literals, value.global);
}

Function* Module::add_function(const std::string& name, Type result) {
  std::string unique = name;
  for (size_t suffix = functions.size(); find_function(unique) != nullptr; ++suffix)
    unique = name + "." + std::to_string(suffix);
  return functions.emplace_back(std::make_unique<Function>(*this, unique, result)).get();
}

Global* Module::add_global(Global global) {
  return globals.emplace_back(std::make_unique<Global>(std::move(global))).get();
}

Function* Module::find_function(std::string_view name) const {
  for (const auto& function : functions)
    if (function->name == name) return function.get();
  return nullptr;
}

void Module::erase_function(Function* function) {
  std::erase_if(functions, [&](const auto& held) { return held.get() == function; });
}

}  // namespace indium::nir
