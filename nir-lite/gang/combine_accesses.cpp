#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "nir-lite/gang/linear_address.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

constexpr uint64_t longest_run = 16;
constexpr uint64_t largest_run = 64;
// Fewer bytes than this are fetched sooner by a gather for each element.
constexpr uint64_t smallest_scattered_run = 8;

struct Access {
  Value* value;
  size_t position;  // In the block.
};

// Accesses that differ only in a constant offset, and may all be moved to one place.
using Family = std::map<int64_t, Access>;

class AccessCombiner {
 public:
  AccessCombiner(const Function& function, const GangTarget& target)
      : divergence_(row_divergence(function, target)), small_objects_(target.small_objects) {}

  bool run() {
    for (const Block* block : divergence_.schedule.blocks()) {
      size_t position = 0;
      for (Value* value : *block)
        if (value->is(Reads) || value->is(Writes)) visit({value, position++});
      close(loads_);
      close(stores_);
    }
    for (const std::vector<Access>& run : runs_) combine(run);
    return !runs_.empty();
  }

 private:
  using Key = std::tuple<Type::Kind, unsigned, std::map<uint32_t, uint64_t>>;
  using Families = std::map<Key, Family>;

  void visit(Access access) {
    const Value* value = access.value;
    if (value->attributes.invariant) return;
    if (value->is(Writes)) close(loads_);
    const bool is_plain = (value->is(Op::Load) || value->is(Op::Store)) &&
                          !value->attributes.is_volatile && !accessed_type(value).is_vector();
    if (!is_plain) return close(stores_);

    const Type type = accessed_type(value);
    LinearAddress address = LinearAddress::of(value->operand(0), small_objects_);
    const Key key{type.kind, type.bits, std::move(address.terms)};
    // A store is moved down, so only past its own family, and none that it overlaps.
    const auto overlaps = [&](const auto& entry) {
      return std::abs(entry.first - address.constant) < type.size();
    };
    if (value->is(Op::Load) || !stores_.contains(key) ||
        std::ranges::any_of(stores_[key], overlaps))
      close(stores_);
    if (!type.is_pointer())
      (value->is(Op::Load) ? loads_ : stores_)[key].try_emplace(address.constant, access);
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

  void close(Families& families) {
    for (const auto& [key, family] : families) {
      const int64_t size = std::get<unsigned>(key) / 8;
      for (auto first = family.begin(); first != family.end();) {
        std::vector<Access> run;
        for (auto at = first; at != family.end() && run.size() < longest_run &&
                              at->first - first->first == size * std::ssize(run);
             ++at)
          run.push_back(at->second);
        run.resize(std::max<uint64_t>(useful_length(run[0].value, run.size()), 1));
        std::advance(first, run.size());
        if (run.size() > 1) runs_.push_back(std::move(run));
      }
    }
    families.clear();
  }

  // Loads go to the first of them, and stores to the last.
  static void combine(std::span<const Access> run) {
    const bool loads = run[0].value->is(Op::Load);
    const Type type = accessed_type(run[0].value);
    const auto anchor = loads ? std::ranges::min_element(run, {}, &Access::position)
                              : std::ranges::max_element(run, {}, &Access::position);
    Builder b(anchor->value);
    Value* start = b.ptr_offset(anchor->value->operand(0), (run.begin() - anchor) * type.size());
    const uint32_t align = std::min(run[0].value->attributes.align, type.size());

    std::vector<Value*> elements;
    Value* loaded = loads ? b.load(type.with_lanes(run.size()), start, align) : nullptr;
    for (const Access& access : run)
      elements.push_back(loads ? b.extract(loaded, elements.size()) : access.value->operand(1));
    if (!loads) b.store(start, b.compose(elements), align);
    for (size_t index = 0; index < run.size(); ++index)
      run[index].value->replace_and_erase(elements[index]);
  }

  const Divergence divergence_;
  bool small_objects_;
  Families loads_;
  Families stores_;
  std::vector<std::vector<Access>> runs_;
};

}  // namespace

bool combine_accesses(Function& function, const GangTarget& target) {
  return AccessCombiner(function, target).run();
}

}  // namespace indium::nir
