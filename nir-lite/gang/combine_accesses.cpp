// Load and store vectorisation within one work-item. With %second 4 bytes after %first:
//
//   %a = load f32 %first   =>  %both = load f32x2 %first
//   %b = load f32 %second      %a = extract f32 %both, i32 0
//                              %b = extract f32 %both, i32 1
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "nir-lite/analysis/linear_address.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

constexpr uint64_t longest_run = 16;
constexpr uint64_t largest_run = 64;
constexpr size_t most_families = 64;  // Each access looks at all of them.
// Fewer bytes than this are fetched sooner by a gather for each element.
constexpr uint64_t smallest_scattered_run = 8;

struct Access {
  Value* value;
  size_t position;  // In the block.
};

// Accesses of one type whose addresses differ only by constants, which are the keys. Any of the
// loads may be moved up to any other, and any of the stores down.
struct Family {
  bool may_share_object_with(const Value* access) const {
    return std::ranges::any_of(
        examples, [&](const auto& entry) { return may_share_object(access, entry.second); });
  }

  // A member in each object. Variables that have their places are constants apart too.
  std::map<uint32_t, const Value*> examples;
  std::map<int64_t, Access> loads;
  std::map<int64_t, Access> stores;
};

class AccessCombiner {
 public:
  AccessCombiner(const Function& function, const GangTarget& target)
      : divergence_(row_divergence(function, target)), small_objects_(target.small_objects) {}

  bool run() {
    for (const Block* block : divergence_.schedule.blocks()) {
      size_t position = 0;
      for (Value* value : *block)
        if (value->is(Reads) || value->is(Writes)) visit({value, position++});
      close_all();
    }
    for (const auto& [load, earlier] : known_)
      load->replace_and_erase(earlier->is(Op::Store) ? earlier->operand(1) : earlier);
    for (const std::vector<Access>& run : runs_) combine(run);
    return !runs_.empty() || !known_.empty();
  }

 private:
  using Key = std::tuple<Type::Kind, unsigned, std::map<uint32_t, uint64_t>>;

  void visit(Access access) {
    Value* value = access.value;
    if (value->attributes.invariant) return;
    if (!is_plain_access(value)) return close_all();

    const Type type = accessed_type(value);
    LinearAddress address = LinearAddress::of(value->operand(0), small_objects_);
    const Key key{type.kind, type.bits, std::move(address.terms)};
    const bool may_join = !type.is_vector() && !type.is_pointer();
    if (families_.size() > most_families) close_all();
    for (auto entry = families_.begin(); entry != families_.end();) {
      auto& [other_key, family] = *entry;
      const bool conflicts = (value->is(Op::Store) || !family.stores.empty()) &&
                             family.may_share_object_with(value) && (!may_join || other_key != key);
      if (conflicts) close(family);
      entry = conflicts ? families_.erase(entry) : std::next(entry);
    }
    if (may_join) join(families_[key], access, address.constant);
  }

  void join(Family& family, Access access, int64_t offset) {
    const bool is_load = access.value->is(Op::Load);
    const int64_t size = accessed_type(access.value).size();
    if (is_load && family.stores.contains(offset)) {
      known_.emplace_back(access.value, family.stores[offset].value);
      return;
    }
    const auto next = family.stores.upper_bound(offset - size);
    if (next != family.stores.end() && next->first < offset + size) close(family);
    if (is_load && family.loads.contains(offset)) {
      known_.emplace_back(access.value, family.loads[offset].value);
      return;
    }
    family.examples.try_emplace(access.value->attributes.object, access.value);
    (is_load ? family.loads : family.stores)[offset] = access;
  }

  // The most neighbours that are worth taking together, starting with this one.
  uint64_t useful_length(const Value* access, uint64_t available) const {
    const Shape address = divergence_.shape(access->operand(0));
    const uint64_t size = accessed_type(access).size();
    uint64_t length = std::min({available, longest_run, largest_run / size});
    if (address.is_strided()) length = std::min<uint64_t>(length, std::abs(address.stride) / size);
    if (length != 3) length = std::bit_floor(length);
    const bool scattered_pays =
        length * size >= smallest_scattered_run && divergence_.is_converged(access->block());
    return address.is_strided() || scattered_pays ? length : 0;
  }

  void close_all() {
    for (auto& [key, family] : families_) close(family);
    families_.clear();
  }

  void close(Family& family) {
    // A load that straddles the last trip's store would have to wait for it to reach the cache.
    const int64_t first_store = family.stores.empty() ? INT64_MAX : family.stores.begin()->first;
    for (std::map<int64_t, Access>* members : {&family.loads, &family.stores}) {
      for (auto first = members->begin(); first != members->end();) {
        const int64_t size = accessed_type(first->second.value).size();
        std::vector<Access> run;
        for (auto at = first; at != members->end() && run.size() < longest_run &&
                              (at == first || at->first != first_store) &&
                              at->first - first->first == size * std::ssize(run);
             ++at)
          run.push_back(at->second);
        run.resize(std::max<uint64_t>(useful_length(run[0].value, run.size()), 1));
        std::advance(first, run.size());
        if (run.size() > 1) runs_.push_back(std::move(run));
      }
      members->clear();
    }
  }

  // Loads go to the first of them, and stores to the last.
  static void combine(std::span<const Access> run) {
    const bool loads = run[0].value->is(Op::Load);
    const Type type = accessed_type(run[0].value);
    const auto anchor = loads ? std::ranges::min_element(run, {}, &Access::position)
                              : std::ranges::max_element(run, {}, &Access::position);
    Builder b(anchor->value);
    Value* start = b.ptr_offset(anchor->value->operand(0), (run.begin() - anchor) * type.size());
    const uint32_t object = anchor->value->attributes.object;
    const bool is_in_one_object = std::ranges::all_of(
        run, [&](const Access& each) { return each.value->attributes.object == object; });
    const Attributes attributes{.align = std::min(run[0].value->attributes.align, type.size()),
                                .object = is_in_one_object ? object : 0};

    std::vector<Value*> elements;
    Value* loaded =
        loads ? b.emit(Op::Load, type.with_lanes(run.size()), {start}, attributes) : nullptr;
    for (const Access& access : run)
      elements.push_back(loads ? b.extract(loaded, elements.size()) : access.value->operand(1));
    if (!loads) b.emit(Op::Store, void_type, {start, b.compose(elements)}, attributes);
    for (size_t index = 0; index < run.size(); ++index)
      run[index].value->replace_and_erase(elements[index]);
  }

  const Divergence divergence_;
  bool small_objects_;
  std::map<Key, Family> families_;
  std::vector<std::pair<Value*, Value*>>
      known_;  // Loads, and earlier accesses that have their values.
  std::vector<std::vector<Access>> runs_;
};

}  // namespace

bool combine_accesses(Function& function, const GangTarget& target) {
  return AccessCombiner(function, target).run();
}

}  // namespace indium::nir
