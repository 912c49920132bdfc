// A group runs uniform statements in lockstep, and all others one work-item after another. Either
// order is right for a program without races.
#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>

#include "tests/kernels/generator/arithmetic.hpp"

namespace indium::generator {
namespace {

struct Item {
  Extent local_id;
  std::vector<Value> memory;
};
using Items = std::span<Item>;

// The jump that ended a statement, or null.
using Jump = const Statement*;

size_t slot_count(const Program& program, Storage storage) {
  size_t count = 0;
  for (const Variable& variable : program.variables)
    if (variable.storage == storage) count += std::max(variable.length, 1U);
  return count;
}

Value reinterpret(Type from, Type to, const Value& value) {
  Value result{};
  for (unsigned bit = 0; bit < to.bits * to.lanes; bit += 8)
    result[bit / to.bits] |= (value[bit / from.bits] >> bit % from.bits & 0xff) << bit % to.bits;
  return result;
}

class Group {
 public:
  Group(const Program& program, std::vector<Value>& global_memory, Extent id)
      : program_(program),
        global_memory_(global_memory),
        local_memory_(slot_count(program, Storage::Local)),
        id_(id) {
    for (unsigned axis = 0; axis < 3; ++axis)
      size_[axis] = std::min(program.local_size[axis],
                             program.global_size[axis] - id[axis] * program.local_size[axis]);
  }

  void run() {
    const std::vector<Value> memory(slot_count(program_, Storage::Private));
    std::vector<Item> items;
    for (uint64_t index = 0; index < size_[0] * size_[1] * size_[2]; ++index)
      items.push_back(
          {{index % size_[0], index / size_[0] % size_[1], index / size_[0] / size_[1]}, memory});
    run(program_.functions.back().body, items);
  }

 private:
  uint64_t query(Op op, unsigned axis, const Item& item) const {
    const uint64_t whole = program_.local_size[axis];
    switch (op) {
      case Op::GlobalId: return program_.offset[axis] + id_[axis] * whole + item.local_id[axis];
      case Op::GlobalSize: return program_.global_size[axis];
      case Op::GlobalOffset: return program_.offset[axis];
      case Op::LocalId: return item.local_id[axis];
      case Op::LocalSize: return size_[axis];
      case Op::GroupId: return id_[axis];
      default: return (program_.global_size[axis] + whole - 1) / whole;
    }
  }

  Value& element(const Expression& read, Item& item) {
    const Variable& variable = *read.variable;
    const uint64_t index = read.operands.empty() ? 0 : value_of(read.operands[0], item)[0];
    if (index >= std::max(variable.length, 1U))
      throw std::logic_error("the generator indexed past " + variable.name);
    if (variable.storage == Storage::Private) return item.memory[variable.slot + index];
    return (variable.storage == Storage::Local ? local_memory_
                                               : global_memory_)[variable.slot + index];
  }

  // Where an element is: a whole value, or some bytes of one in a union.
  struct Place {
    Value* value;
    Type type;
    std::optional<unsigned> first_byte;
  };

  Place place_of(const Expression& read, Item& item) {
    const Variable& variable = *read.variable;
    if (variable.overlaid == nullptr) return {&element(read, item), read.type};
    const uint64_t index = value_of(read.operands[0], item)[0];
    if (index >= variable.length)
      throw std::logic_error("the generator indexed past " + variable.name);
    return {&item.memory[variable.overlaid->slot], read.type,
            index * read.type.lanes * read.type.bits / 8};
  }

  // What a union overlays is an array of ulong, and no lane lies across two of them.
  static Value load(const Place& place) {
    if (!place.first_byte) return *place.value;
    Value result{};
    for (unsigned lane = 0; lane < place.type.lanes; ++lane) {
      const unsigned bit = *place.first_byte * 8 + lane * place.type.bits;
      result[lane] = place.value[bit / 64][0] >> bit % 64 & place.type.mask();
    }
    return result;
  }

  static void store(const Place& place, const Value& value) {
    if (!place.first_byte) {
      *place.value = value;
      return;
    }
    for (unsigned lane = 0; lane < place.type.lanes; ++lane) {
      const unsigned bit = *place.first_byte * 8 + lane * place.type.bits;
      uint64_t& word = place.value[bit / 64][0];
      word = (word & ~(place.type.mask() << bit % 64)) | value[lane] << bit % 64;
    }
  }

  bool holds(const Expression& condition, Item& item) { return value_of(condition, item)[0] != 0; }

  Value value_of(const Expression& expression, Item& item) {
    const std::vector<Expression>& operands = expression.operands;
    if (expression.op >= Op::GlobalId && expression.op <= Op::GroupCount)
      return {query(expression.op, expression.lanes[0], item)};
    switch (expression.op) {
      case Op::Read: return load(place_of(expression, item));
      case Op::Both: return {holds(operands[0], item) && holds(operands[1], item)};
      case Op::Either: return {holds(operands[0], item) || holds(operands[1], item)};
      case Op::Digest: return {digest(operands[0].type, value_of(operands[0], item))};
      case Op::Reinterpret:
        return reinterpret(operands[0].type, expression.type, value_of(operands[0], item));
      case Op::Compose: return compose(operands, item);
      case Op::Conditional:
        if (operands[0].type.lanes == 1)
          return value_of(operands[holds(operands[0], item) ? 1 : 2], item);
        [[fallthrough]];
      default: return lane_by_lane(expression, item);
    }
  }

  Value compose(const std::vector<Expression>& parts, Item& item) {
    Value result{};
    auto end = result.begin();
    for (const Expression& part : parts)
      end = std::copy_n(value_of(part, item).begin(), part.type.lanes, end);
    return result;
  }

  Value lane_by_lane(const Expression& expression, Item& item) {
    Value inputs[3]{};
    for (size_t index = 0; index < expression.operands.size(); ++index)
      inputs[index] = value_of(expression.operands[index], item);
    const Type from = expression.operands.empty() ? Type() : expression.operands[0].type;
    auto compute = [&](unsigned lane) {
      const uint64_t a = inputs[0][lane];
      switch (expression.op) {
        case Op::Constant: return expression.lanes[lane];
        case Op::Swizzle: return inputs[0][expression.lanes[lane]];
        case Op::Convert: return convert(from, expression.type, a);
        case Op::Conditional: return inputs[to_signed(from, a) < 0 ? 1 : 2][lane];
        default: return apply(expression.op, from, a, inputs[1][lane], inputs[2][lane]);
      }
    };
    const bool gives_mask =
        expression.op >= Op::Equal && expression.op <= Op::LessEqual && from.lanes > 1;
    Value result{};
    for (unsigned lane = 0; lane < expression.type.lanes; ++lane)
      result[lane] = compute(lane) * (gives_mask ? from.mask() : 1);
    return result;
  }

  void assign(const Expression& target, const Value& value, Item& item) {
    if (target.op == Op::Read) return store(place_of(target, item), value);
    const Place place =
        place_of(target.operands[0], item);  // Once: its index may read these lanes.
    Value vector = load(place);
    for (unsigned lane = 0; lane < target.type.lanes; ++lane)
      vector[target.lanes[lane]] = value[lane];
    store(place, vector);
  }

  void assign_at_once(const Statement& statement, Item& item) {
    std::vector<std::pair<Place, Value>> stores;
    for (const Statement& part : statement.body)
      stores.emplace_back(place_of(part.target, item), value_of(part.value, item));
    if (statement.kind == Statement::InitialiseRecord)
      for (const Variable* member : statement.records[0]->members)
        std::fill_n(&item.memory[member->slot], std::max(member->length, 1U), Value{});
    for (const auto& [place, value] : stores) store(place, value);
  }

  static void copy(const Record& to, const Record& from, Items items) {
    for (Item& item : items)
      for (size_t index = 0; index < to.members.size(); ++index)
        for (unsigned at = 0; at < std::max(to.members[index]->length, 1U); ++at)
          item.memory[to.members[index]->slot + at] = item.memory[from.members[index]->slot + at];
  }

  // Nothing else can reach the struct that is passed by address, so copying it back is as good.
  void call(const Statement& call, Items items) {
    const Function& callee = *call.callee;
    run_all(call.body, items);
    std::vector<const Record*> addressed;
    for (Item& item : items) {
      const bool passes_other = call.records.size() > OtherByAddress && !holds(call.value, item);
      addressed.push_back(call.records[passes_other ? OtherByAddress : ByAddress]);
      copy(callee.records[ByAddress], *addressed.back(), {&item, 1});
    }
    copy(callee.records[ByValue], *call.records[ByValue], items);
    run(callee.body, items);
    for (size_t index = 0; index < items.size(); ++index)
      copy(*addressed[index], callee.records[ByAddress], items.subspan(index, 1));
    if (callee.returns_record) return copy(*call.records[Returned], callee.records[ByValue], items);
    for (Item& item : items) assign(call.target, item.memory[callee.result->slot], item);
  }

  // One work-item runs at a time, so none waits. Only a ticket lock shows that it has been used.
  void run_locked(const Statement& statement, Items items) {
    Value* words = &element(statement.target, items[0]);
    if (statement.protocol == Protocol::Ticket) words[1][0] = ++words[0][0];
    run_all(statement.body, items);
  }

  Jump run_all(std::span<const Statement> statements, Items items) {
    for (const Statement& statement : statements)
      if (Jump jump = run(statement, items)) return jump;
    return nullptr;
  }

  Jump run_loop(const Statement& loop, Items items) {
    run(loop.body[0], items);
    return repeat(loop, items, loop.kind == Statement::DoWhile);
  }

  Jump repeat(const Statement& loop, Items items, bool untested) {
    for (; untested || holds(loop.value, items[0]); untested = false) {
      if (loop.kind != Statement::For) run(loop.body[1], items);
      Jump jump = run(loop.body[2], items);
      if (jump != nullptr && jump->kind != Statement::Continue) return beyond_break(jump);
      if (loop.kind == Statement::For) run(loop.body[1], items);
    }
    return nullptr;
  }

  static bool leads_to(const Statement& statement, unsigned label) {
    return (statement.kind == Statement::Label && statement.label == label) ||
           std::ranges::any_of(statement.body,
                               [&](const Statement& inner) { return leads_to(inner, label); });
  }

  // Runs a loop from a label in its block, or in a loop that is in its block, and so on.
  Jump enter(const Statement& loop, unsigned label, Items items) {
    if (loop.kind == Statement::Label) return nullptr;
    if (!loop.is_uniform && items.size() > 1) {
      Jump jump = nullptr;
      for (Item& item : items) jump = enter(loop, label, {&item, 1});
      return jump;
    }
    const std::vector<Statement>& block = loop.body[2].body;
    const auto first =
        std::ranges::find_if(block, [&](const Statement& each) { return leads_to(each, label); });
    Jump jump = enter(*first, label, items);
    if (jump == nullptr) jump = run_all({first + 1, block.end()}, items);
    if (jump != nullptr && jump->kind != Statement::Continue) return beyond_break(jump);
    if (loop.kind == Statement::For) run(loop.body[1], items);
    return repeat(loop, items, false);
  }

  static Jump beyond_break(Jump jump) {
    return jump != nullptr && jump->kind == Statement::Break ? nullptr : jump;
  }

  Jump run_labelled(const Statement& region, Items items) {
    for (size_t start = 0;;) {
      Jump jump = run_all(std::span(region.body).subspan(start), items);
      if (jump == nullptr || jump->kind != Statement::Goto) return jump;
      start = jump->label - region.label;
      if (start >= region.body.size()) return jump;
    }
  }

  void run_simple(const Statement& statement, Item& item) {
    Value value = value_of(statement.value, item);
    if (statement.kind == Statement::Atomic)
      value[0] =
          apply(statement.op, statement.value.type, element(statement.target, item)[0], value[0]);
    assign(statement.target, value, item);
  }

  Jump run(const Statement& statement, Items items) {
    if (!statement.is_uniform && items.size() > 1) {
      Jump jump = nullptr;
      for (Item& item : items) jump = run(statement, {&item, 1});
      return jump;
    }
    const std::span<const Statement> body = statement.body;
    switch (statement.kind) {
      case Statement::Block:
      case Statement::Barriers: return run_all(body, items);
      case Statement::CopyRecord:
        copy(*statement.records[0], *statement.records[1], items);
        return nullptr;
      case Statement::InitialiseRecord:
      case Statement::CopyPart: assign_at_once(statement, items[0]); return nullptr;
      case Statement::Locked: run_locked(statement, items); return nullptr;
      case Statement::SideEntry:
        return holds(statement.value, items[0]) ? enter(body[0], statement.label, items)
                                                : run(body[0], items);
      case Statement::Label: return nullptr;
      case Statement::Call: call(statement, items); return nullptr;
      case Statement::If: return run(body[holds(statement.value, items[0]) ? 0 : 1], items);
      case Statement::For:
      case Statement::While:
      case Statement::DoWhile: return run_loop(statement, items);
      case Statement::Switch: {
        const uint64_t first = std::min(value_of(statement.value, items[0])[0], body.size() - 1);
        return beyond_break(run_all(body.subspan(first), items));
      }
      case Statement::Labelled: return run_labelled(statement, items);
      case Statement::Assign:
      case Statement::Atomic: run_simple(statement, items[0]); return nullptr;
      case Statement::Return:
        if (statement.target.variable != nullptr) run_simple(statement, items[0]);
        return &statement;
      default: return &statement;
    }
  }

  const Program& program_;
  std::vector<Value>& global_memory_;
  std::vector<Value> local_memory_;
  Extent id_;
  Extent size_{};
};

}  // namespace

std::vector<Value> evaluate(const Program& program) {
  std::vector<Value> memory = program.global_memory;
  auto exists = [&](unsigned axis, uint64_t group) {
    return group * program.local_size[axis] < program.global_size[axis];
  };
  for (uint64_t z = 0; exists(2, z); ++z)
    for (uint64_t y = 0; exists(1, y); ++y)
      for (uint64_t x = 0; exists(0, x); ++x) Group(program, memory, {x, y, z}).run();
  return memory;
}

}  // namespace indium::generator
