// Each alloca is cut into slices such that every write covers whole slices. A slice is a variable.
#include <algorithm>
#include <set>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/ir/reinterpret.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

constexpr int64_t max_copy_size = 1024;
constexpr int64_t max_access_size = 128;  // Sixteen doubles.
constexpr int64_t max_offset = int64_t{1} << 40;

// Bytes that are accessed as a type, here or at the other end of a copy.
struct Field {
  int64_t begin;
  Type type;

  int64_t end() const { return begin + type.size(); }
  // Among fields of the same bytes, a pointer comes first and so gives the slice its type.
  auto rank() const {
    return std::tuple(begin, -static_cast<int>(type.kind), type.bits, type.lanes, type.space);
  }
  bool operator<(const Field& other) const { return rank() < other.rank(); }
};

struct Slice : Field {
  SsaBuilder::Variable variable;
};

struct Aggregate {
  // The fields that contain all bytes from `begin` to `end`.
  std::vector<Field> fields_around(int64_t begin, int64_t end) const {
    std::vector<Field> around;
    for (auto field = fields.lower_bound({end - max_access_size - 1, void_type});
         field != fields.end() && field->begin <= begin; ++field)
      if (field->end() >= end) around.push_back(*field);
    return around;
  }

  std::span<const Slice> slices_within(int64_t begin, int64_t size) const {
    return {std::ranges::upper_bound(slices, begin, {}, &Slice::end),
            std::ranges::lower_bound(slices, begin + size, {}, &Slice::begin)};
  }

  AllocaUses uses;
  std::vector<AllocaUses::Access> copies;
  std::set<Field> fields;
  std::vector<Slice> slices;
};

// Where a pointer points; no aggregate stands for memory that stays.
struct Place {
  Aggregate* aggregate = nullptr;
  int64_t offset = 0;
};

// 0 when unknown.
int64_t size_of(const Value& access) {
  if (access.is(Op::Load)) return access.type.size();
  if (access.is(Op::Store)) return access.operand(1)->type.size();
  return static_cast<int64_t>(access.operand(2)->constant_bits().value_or(0));
}

bool is_promotable(const AllocaUses& uses) {
  auto is_bounded = [](const AllocaUses::Access& access) {
    const Value& instruction = *access.instruction;
    const bool typed = instruction.is(Op::Load) || instruction.is(Op::Store);
    const int64_t size = size_of(instruction);
    return size > 0 && size <= (typed ? max_access_size : max_copy_size) &&
           access.offset > -max_offset && access.offset < max_offset;
  };
  return uses.variable_offsets.empty() && std::ranges::all_of(uses.accesses, is_bounded);
}

// The alignment `offset` bytes after an address that has `align`.
uint32_t alignment_at(uint32_t align, int64_t offset) {
  const uint64_t bits = std::max(align, 1U) | static_cast<uint64_t>(offset);
  return static_cast<uint32_t>(bits & -bits);
}

// The type of the slice that starts at `begin` and ends no later than `end`.
Type slice_type(const Aggregate& aggregate, int64_t begin, int64_t end) {
  std::optional<Type> lanes;
  for (const Field& field : aggregate.fields_around(begin, end)) {
    if (field.type.size() == end - begin) return field.type;
    const int64_t size = field.type.element_size();
    if (!lanes && (begin - field.begin) % size == 0 && (end - begin) % size == 0)
      lanes = field.type.with_lanes((end - begin) / size);
  }
  uint32_t size = alignment_at(4, begin);
  while (size > end - begin) size /= 2;
  return lanes.value_or(Type::integer(size * 8));
}

class Promoter {
 public:
  explicit Promoter(Function& function) : function_(function), ssa_(function) {}

  bool run() {
    for (Value* alloca : allocas_of(function_)) {
      std::optional<AllocaUses> uses = find_alloca_uses(alloca);
      if (uses && is_promotable(*uses)) add_aggregate(std::move(*uses));
    }
    if (aggregates_.empty()) return false;
    share_fields_through_copies();
    for (Aggregate& aggregate : aggregates_) cut_into_slices(aggregate);
    // In this order a load is gone before any store hands its value on.
    for (const Block* block : reverse_postorder(function_))
      for (Value* value : *block) replace_access(value);
    for (const Aggregate& aggregate : aggregates_)
      for (Value* pointer : aggregate.uses.pointers) pointer->erase();
    ssa_.finish();
    return true;
  }

 private:
  void add_aggregate(AllocaUses uses) {
    Aggregate& aggregate = aggregates_.emplace_back(Aggregate{std::move(uses)});
    for (const AllocaUses::Access& access : aggregate.uses.accesses) {
      const Value& instruction = *access.instruction;
      places_[instruction.operand(access.operand)] = {&aggregate, access.offset};
      if (instruction.is(Op::CopyMemory)) aggregate.copies.push_back(access);
      if (instruction.is(Op::Store))
        aggregate.fields.insert({access.offset, instruction.operand(1)->type});
    }
    // Reading part of what was stored as a whole is no reason to cut it.
    for (const auto& [instruction, operand, offset] : aggregate.uses.accesses) {
      const Field field{offset, instruction->type};
      if (instruction->is(Op::Load) && aggregate.fields_around(offset, field.end()).empty())
        aggregate.fields.insert(field);
    }
  }

  void share_fields_through_copies() {
    std::vector<std::pair<const Aggregate*, Field>> pending;
    for (const Aggregate& aggregate : aggregates_)
      for (const Field& field : aggregate.fields) pending.emplace_back(&aggregate, field);
    while (!pending.empty()) {
      const auto [aggregate, field] = pending.back();
      pending.pop_back();
      for (const auto& [copy, operand, offset] : aggregate->copies) {
        const Place other = places_[copy->operand(1 - operand)];
        if (other.aggregate == nullptr || field.begin < offset ||
            field.end() > offset + size_of(*copy))
          continue;
        const Field image{field.begin - offset + other.offset, field.type};
        if (other.aggregate->fields.insert(image).second)
          pending.emplace_back(other.aggregate, image);
      }
    }
  }

  void cut_into_slices(Aggregate& aggregate) {
    std::map<int64_t, int> cuts;  // With how many more ranges begin there than end.
    auto add_range = [&](int64_t begin, int64_t size) {
      ++cuts[begin];
      --cuts[begin + size];
    };
    for (const Field& field : aggregate.fields) add_range(field.begin, field.type.size());
    for (const auto& [instruction, operand, offset] : aggregate.uses.accesses)
      if (instruction->is(Op::CopyMemory) || instruction->is(Op::FillMemory))
        add_range(offset, size_of(*instruction));

    int open_ranges = 0;
    int64_t begin = 0;
    for (const auto& [end, change] : cuts) {
      while (open_ranges != 0 && begin < end) {
        const Type type = slice_type(aggregate, begin, end);
        aggregate.slices.push_back(
            {{begin, type}, ssa_.add_variable(type, function_.constant(type, 0))});
        begin += type.size();
      }
      open_ranges += change;
      begin = end;
    }
  }

  void replace_access(Value* access) {
    const bool copies = access->is(Op::CopyMemory);
    if (!copies && !access->is(Op::Load) && !access->is(Op::Store) && !access->is(Op::FillMemory))
      return;
    const Place place = places_[access->operand(0)];
    if (place.aggregate == nullptr && (!copies || places_[access->operand(1)].aggregate == nullptr))
      return;
    Builder b(access);
    if (access->is(Op::Load)) {
      access->replace_uses_with(read(b, place, access->type));
    } else if (access->is(Op::Store)) {
      write(b, place, access->operand(1));
    } else if (copies) {
      copy(b, *access);
    } else {
      for (const Slice& slice : place.aggregate->slices_within(place.offset, size_of(*access)))
        write(b, {place.aggregate, slice.begin}, b.splat(access->operand(1), slice.type.size()));
    }
    access->erase();
  }

  Value* read(Builder& b, Place place, Type type) {
    std::vector<Piece> pieces;
    for (const Slice& slice : place.aggregate->slices_within(place.offset, type.size()))
      pieces.push_back({ssa_.read(slice.variable, b.block()), slice.begin - place.offset});
    return reinterpret(b, pieces, type);
  }

  void write(Builder& b, Place place, Value* value) {
    for (const Slice& slice : place.aggregate->slices_within(place.offset, value->type.size())) {
      const Piece piece{value, place.offset - slice.begin};
      ssa_.write(slice.variable, b.block(), reinterpret(b, {&piece, 1}, slice.type));
    }
  }

  // Reads everything before it writes, since both ends may be in one alloca.
  void copy(Builder& b, const Value& copy) {
    const Place to = places_[copy.operand(0)];
    const Place from = places_[copy.operand(1)];
    const Place guide = to.aggregate != nullptr ? to : from;
    std::vector<Piece> pieces;
    for (const Slice& slice : guide.aggregate->slices_within(guide.offset, size_of(copy))) {
      const int64_t offset = slice.begin - guide.offset;
      Value* value = from.aggregate != nullptr
                         ? read(b, {from.aggregate, from.offset + offset}, slice.type)
                         : b.load(slice.type, b.ptr_offset(copy.operand(1), offset),
                                  alignment_at(copy.attributes.align, offset));
      pieces.push_back({value, offset});
    }
    for (const auto& [value, offset] : pieces) {
      if (to.aggregate != nullptr)
        write(b, {to.aggregate, to.offset + offset}, value);
      else
        b.store(b.ptr_offset(copy.operand(0), offset), value,
                alignment_at(copy.attributes.align, offset));
    }
  }

  Function& function_;
  SsaBuilder ssa_;
  std::deque<Aggregate> aggregates_;
  ValueTable<Place> places_;
};

}  // namespace

bool promote_allocas(Function& function) {
  const bool pruned = remove_unreachable_blocks(function);
  return Promoter(function).run() || pruned;
}

}  // namespace indium::nir
