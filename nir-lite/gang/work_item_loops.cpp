#include "nir-lite/gang/work_item_loops.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/analysis/size.hpp"
#include "nir-lite/gang/guards.hpp"
#include "nir-lite/gang/lanes.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/remarks.hpp"
#include "nir-lite/gang/vectorize.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

using Place = std::array<Value*, 3>;

// In a longer one, a copy without masks costs seconds of compile time and saves next to nothing.
constexpr size_t longest_copied_region = 3000;
constexpr unsigned most_rows = 8;

// If so, running it for one work-item is as good as running it for all.
bool is_same_for_all(const Function& function) {
  for (unsigned index = 0; index < first_group_param; ++index)
    if (!function.params()[index]->uses().empty()) return false;
  for (const Block* block : function.blocks())
    for (const Value* value : *block)
      if (value->is(Convergent) || value->attributes.is_volatile ||
          (value->is(Writes) && !value->is(Op::Store) && !value->is(Op::Fence)))
        return false;
  return true;
}

unsigned power_of_two_in(uint64_t size, unsigned limit) {
  return std::min<uint64_t>(limit, size & -size);
}

class LoopBuilder {
 public:
  LoopBuilder(Builder& builder, const Region& region, std::span<Value* const> shared,
              const WorkItemLoopOptions& options, GangCallees& callees, PassRunner& passes)
      : b(builder),
        region_(region),
        shared_(shared),
        options_(options),
        callees_(callees),
        passes_(passes) {
    // Gangs lie along the first axis that is longer than one.
    if (is_size_known())
      std::stable_partition(axes_.begin(), axes_.end(),
                            [&](unsigned axis) { return options.local_size[axis] > 1; });
    for (unsigned axis = 0; axis < 3; ++axis)
      sizes_[axis] = is_size_known() ? number(options.local_size[axes_[axis]])
                                     : b.query(Op::LocalSize, options.launch_axes[axis]);
  }

  GangWidth run() {
    Function& function = *region_.function;
    if (passes_.optimizing && is_same_for_all(function)) {
      call_scalar({number(0), number(0), number(0)});
      return {};
    }
    Function* for_one_item = copy_for_scalar_code(function);
    prepare_for_gangs(function, options_, passes_);
    GangWidth width{options_.sub_group_size != 0 ? options_.sub_group_size : options_.gang_width};
    if (width.lanes == 0)
      width = choose_gang_width(function, options_.target, largest_gang(), options_.alternative);
    if (options_.analysis_only) return width;
    const bool has_scalar_baseline = options_.baseline && width.gains_little;
    if ((width.lanes == 1 || has_scalar_baseline) && for_one_item != nullptr)
      region_.function = for_one_item;
    most_columns_ = width.most_columns;
    if (has_scalar_baseline) {
      build_loops(1);
      return width;
    }
    return {build_loops(width.lanes), width.is_tunable};
  }

 private:
  // Joined accesses and unrolled row walks suit only gangs. They hide a scalar loop from LLVM.
  Function* copy_for_scalar_code(const Function& function) const {
    if (options_.gang_width != 0 || options_.sub_group_size != 0) return nullptr;
    Function* copy = function.module().add_function(function.name + ".scalar", void_type);
    CloneMap map;
    for (const Value* param : function.params()) map.values[param] = copy->add_param(param->type);
    clone_blocks(function.blocks(), *copy, map);
    return copy;
  }

  // Returns the widest gang that it made.
  unsigned build_loops(unsigned width) {
    bound_by_guards();
    if (width == 1 || (is_size_known() && known_size(0) == 1 && options_.sub_group_size == 0)) {
      if (passes_.remarks.wanted) remark_on_width(*region_.function, {1, 1}, passes_.remarks);
      for_each_place({1, 1}, [&](const Place& place) { call_scalar(place); });
      return 1;
    }
    if (options_.baseline && options_.sub_group_size == 0) {
      loop_with_masks(narrow(width));
      return width;  // Groups should suit the variant that comes next.
    }
    const std::optional<Gang> gang = fit_rows(width);
    if (!gang) return loop_over_linear_ids(options_.sub_group_size != 0 ? width : narrow(width));
    loop_over_rows(*gang);
    return gang->width();
  }

  void bound_by_guards() {
    Place sizes;
    for (unsigned axis = 0; axis < 3; ++axis) sizes[axes_[axis]] = sizes_[axis];
    if (passes_.optimizing && options_.sub_group_size == 0) guards_.emplace(*region_.function);
    for (unsigned axis = 0; axis < 3; ++axis) ranges_[axis] = {number(0), sizes_[axis]};
    if (!has_guards()) return;
    const GuardedRanges found = guards_->bound(b, sizes, shared_);
    for (unsigned axis = 0; axis < 3; ++axis) ranges_[axis] = found.ranges[axes_[axis]];
    ranges_are_exact_ = found.are_exact;
  }

  bool has_guards() const { return guards_ && !guards_->empty(); }
  bool is_size_known() const { return options_.local_size[0] != 0; }
  uint64_t known_size(unsigned axis) const { return options_.local_size[axes_[axis]]; }
  Value* number(uint64_t value) { return b.constant(i64, value); }
  Gang largest_gang() const {
    if (!is_size_known()) return {max_unmasked_width};
    return {power_of_two_in(known_size(0), max_unmasked_width),
            axes_[1] == 1 ? power_of_two_in(known_size(1), most_rows) : 1};
  }
  unsigned narrow(unsigned width) const { return std::min(width, options_.target.native_width()); }

  // A block of the group to use as a gang, unless that would leave too many lanes empty.
  std::optional<Gang> fit_rows(unsigned width) const {
    if (!is_size_known())
      return options_.sub_group_size == 0 ? std::optional(Gang{width}) : std::nullopt;

    Gang gang{power_of_two_in(known_size(0), std::min(width, most_columns_))};
    gang.rows = power_of_two_in(known_size(1), std::min(width / gang.columns, most_rows));
    if (options_.sub_group_size != 0) {
      const bool in_order = gang.rows == 1 || gang.columns == known_size(0);
      return gang.width() == width && gang.columns > 1 && in_order ? std::optional(gang)
                                                                   : std::nullopt;
    }
    if (gang.width() >= narrow(width) && gang.columns >= std::min(width, 4U) &&
        (2 * gang.width() >= width || known_size(0) < uint64_t{4} * width))
      return gang;
    if (known_size(0) >= narrow(width) || known_size(1) == 1)
      return Gang{std::min<unsigned>(width, std::bit_floor(known_size(0)))};
    return std::nullopt;
  }

  void for_each_place(Gang step, const std::function<void(const Place&)>& body) {
    const auto along = [&](unsigned axis, unsigned count,
                           const std::function<void(Value*)>& inner) {
      Value* first = b.binary_with(Op::And, ranges_[axis].begin, ~uint64_t{count - 1});
      b.for_range(first, ranges_[axis].end, number(count), inner);
    };
    along(2, 1, [&](Value* z) {
      along(1, step.rows, [&](Value* y) {
        along(0, step.columns, [&](Value* x) { body({x, y, z}); });
      });
    });
  }

  Value* linear_id(const Place& place) {
    return b.add(b.mul(b.add(b.mul(place[2], sizes_[1]), place[1]), sizes_[0]), place[0]);
  }

  Value* sub_group_id(Value* linear) {
    return b.binary_with(Op::UDiv, linear, std::max(options_.sub_group_size, 1U));
  }

  Value* call(Function* callee, std::vector<Value*> arguments, Value* mask = nullptr) {
    arguments.insert(arguments.end(), shared_.begin(), shared_.end());
    if (mask != nullptr) arguments.push_back(mask);
    return b.call(callee, arguments);
  }

  void call_scalar(const Place& place) { call_rows(region_.function, {1, 1}, place); }

  static VectorizeOptions for_region(VectorizeOptions options) {
    options.aligned_ids = true;
    options.params.resize(item_param_count, Shape::uniform());
    return options;
  }

  Vectorized vectorize_region(const VectorizeOptions& options) {
    if (!options.is_fallback && !options_.baseline &&
        NIR_PASS(passes_, version_likely_branches, *region_.function))
      NIR_PASS(passes_, canonicalize_loops, *region_.function);
    if (passes_.remarks.wanted && !options.is_fallback)
      remark_on_width(*region_.function, options.gang, passes_.remarks);
    return callees_.vectorize(*region_.function, for_region(options));
  }

  bool speculates(const VectorizeOptions& options) const {
    const Divergence divergence = divergence_for(*region_.function, options);
    return std::ranges::any_of(region_.function->blocks(),
                               [&](const Block* block) { return divergence.speculates(block); });
  }

  void version_loops() {
    if (options_.sub_group_size == 0 &&
        NIR_PASS(passes_, version_divergent_loops, *region_.function, options_.target))
      NIR_PASS(passes_, canonicalize_loops, *region_.function);
  }

  std::vector<Shape> row_shapes(Gang gang) const {
    std::vector<Shape> shapes(3, Shape::uniform());
    shapes[axes_[0]] = Shape::strided(1);
    shapes[axes_[1]] = Shape::strided(0, gang.rows > 1);
    shapes.resize(5, Shape::strided(1, gang.rows > 1));
    return shapes;
  }

  Value* call_rows(Function* callee, Gang gang, const Place& first, Value* mask = nullptr) {
    std::array<std::vector<Value*>, first_group_param> parts;
    auto part = [&](ItemParam which) -> auto& { return parts[static_cast<unsigned>(which)]; };
    parts[axes_[0]] = {first[0]};
    parts[axes_[2]] = {first[2]};
    for (unsigned row = 0; row < gang.rows; ++row) {
      Value* y = b.binary_with(Op::Add, first[1], row);
      parts[axes_[1]].push_back(y);
      part(ItemParam::LinearId).push_back(linear_id({first[0], y, first[2]}));
      part(ItemParam::Lane).push_back(number(uint64_t{row} * gang.columns));
    }
    part(ItemParam::SubGroupId) = {sub_group_id(part(ItemParam::LinearId)[0])};

    std::vector<Value*> arguments;
    for (const auto& values : parts)
      arguments.insert(arguments.end(), values.begin(), values.end());
    return call(callee, std::move(arguments), mask);
  }

  Value* lane_numbers(Type element, unsigned width) {
    return b.function().constant_lanes(element.with_lanes(width),
                                       lane_list(width, [](unsigned lane) { return lane; }));
  }

  Value* first_lanes(Value* count, unsigned width) {
    Value* limit = b.resize(b.binary_with(Op::UMin, count, width), i32);
    return b.compare(Op::SLt, lane_numbers(i32, width), b.splat(limit, width));
  }

  // Whether all lanes of the gang at that place exist and pass the guards.
  Value* is_full(Gang gang, const Place& at) {
    Value* full = ranges_are_exact_;
    for (const auto& [axis, count] : {std::pair(1, gang.rows), std::pair(0, gang.columns)}) {
      if (count == 1) continue;
      Value* end = b.binary_with(Op::Add, at[axis], count);
      full = b.binary(Op::And, full, b.compare(Op::ULe, ranges_[axis].begin, at[axis]));
      full = b.binary(Op::And, full, b.compare(Op::ULe, end, ranges_[axis].end));
    }
    return full;
  }

  // Full gangs run without masks or guards. What they leave, at the end of a row or after a failed
  // speculation, goes to narrow masked code.
  void loop_over_rows(Gang gang) {
    const VectorizeOptions unmasked =
        for_region({.gang = gang,
                    .target = options_.target,
                    .params = row_shapes(gang),
                    .may_speculate = options_.sub_group_size == 0,
                    .speculate_on_entry_branch = region_.checks_alive});
    if (is_size_known() && known_size(0) % gang.columns == 0 && !speculates(unmasked)) {
      version_loops();
      Function* only = vectorize_region(unmasked).function;
      return for_each_place(gang, [&](const Place& at) { call_rows(only, gang, at); });
    }

    const Gang rest{narrow(gang.columns)};
    if (gang == rest && count_instructions(region_.function->blocks()) > longest_copied_region)
      return loop_with_masks(rest.columns);
    Function* masked =
        vectorize_region(
            {.gang = rest, .params = row_shapes(rest), .masked = true, .is_fallback = true})
            .function;
    if (has_guards()) {
      guards_->assume();
      clean_up(*region_.function, passes_);
      NIR_PASS(passes_, canonicalize_loops, *region_.function);
    }
    version_loops();
    Function* full = vectorize_region(unmasked).function;
    for_each_place(gang, [&](const Place& at) {
      Value* done = b.if_else(
          b.unary(Op::Likely, is_full(gang, at)), [&] { return call_rows(full, gang, at); },
          [&] { return b.constant(boolean, 0); });
      b.if_then(b.invert(done), [&] {
        Value* limit =
            b.binary(Op::UMin, b.binary_with(Op::Add, at[0], gang.columns), ranges_[0].end);
        b.for_range(at[1], b.binary_with(Op::Add, at[1], gang.rows), number(1), [&](Value* y) {
          b.for_range(at[0], limit, number(rest.columns), [&](Value* x) {
            call_rows(masked, rest, {x, y, at[2]}, first_lanes(b.sub(limit, x), rest.columns));
          });
        });
      });
    });
  }

  void loop_with_masks(unsigned width) {
    const Gang gang{width};
    Function* masked =
        vectorize_region({.gang = gang, .params = row_shapes(gang), .masked = true}).function;
    for_each_place(gang, [&](const Place& at) {
      call_rows(masked, gang, at, first_lanes(b.sub(sizes_[0], at[0]), width));
    });
  }

  // Quotient and remainder of small numbers, for which a float's precision is ample.
  std::pair<Value*, Value*> divide(Value* lanes, Value* size) {
    const unsigned width = lanes->type.lanes;
    Value* divisor = b.resize(size, i32);
    Value* inverse = b.binary(Op::FDiv, b.real(f32, 1), b.convert(Op::SToF, divisor, f32));
    Value* centred =
        b.binary(Op::FAdd, b.convert(Op::SToF, lanes, f32), b.real(f32.with_lanes(width), 0.5));
    Value* quotient =
        b.convert(Op::FToS, b.binary(Op::FMul, centred, b.splat(inverse, width)), i32);
    return {quotient, b.sub(lanes, b.mul(quotient, b.splat(divisor, width)))};
  }

  // Gangs of consecutive linear IDs fill their lanes in a group of any shape, but know less about
  // their addresses.
  unsigned loop_over_linear_ids(unsigned width) {
    const bool is_line = is_size_known() && known_size(1) == 1;
    const bool masked =
        !is_size_known() || known_size(0) * known_size(1) * known_size(2) % width != 0;
    std::vector<Shape> shapes(3, Shape::varying());
    shapes.resize(5, Shape::strided(1));
    if (is_line) shapes = row_shapes({width});
    Function* code =
        vectorize_region({.gang = {width}, .params = shapes, .masked = masked}).function;

    Value* items = b.mul(b.mul(sizes_[0], sizes_[1]), sizes_[2]);
    b.for_range(number(0), items, number(width), [&](Value* linear) {
      Value* mask = masked ? first_lanes(b.sub(items, linear), width) : nullptr;
      if (is_line) {
        call_rows(code, {width}, {linear, number(0), number(0)}, mask);
        return;
      }
      Value* lanes = b.add(b.splat(b.resize(linear, i32), width), lane_numbers(i32, width));
      const auto [row, x] = divide(lanes, sizes_[0]);
      const auto [z, y] = divide(row, sizes_[1]);
      std::vector<Value*> arguments{nullptr, nullptr,   nullptr,
                                    linear,  number(0), sub_group_id(linear)};
      arguments[axes_[0]] = b.resize(x, i64);
      arguments[axes_[1]] = b.resize(y, i64);
      arguments[axes_[2]] = b.resize(z, i64);
      call(code, std::move(arguments), mask);
    });
    return width;
  }

  Builder& b;
  Region region_;
  std::span<Value* const> shared_;
  const WorkItemLoopOptions& options_;
  GangCallees& callees_;
  PassRunner& passes_;
  std::array<unsigned, 3> axes_{0, 1, 2};  // The axis of columns, of rows, and the other.
  Place sizes_{};                          // In that order.
  std::array<IdRange, 3> ranges_{};        // Likewise.
  Value* ranges_are_exact_ = b.constant(boolean, 1);
  std::optional<Guards> guards_;
  unsigned most_columns_ = max_unmasked_width;
};

}  // namespace

void prepare_for_gangs(Function& function, const WorkItemLoopOptions& options, PassRunner& passes) {
  // A region that starts inside a loop may enter the rest of that loop at several places.
  NIR_PASS(passes, make_reducible, function);
  NIR_PASS(passes, hoist_invariants, function);
  NIR_PASS(passes, canonicalize_loops, function);
  if (options.gang_width == 1) return;
  if (NIR_PASS(passes, distribute_loops, function, options.target)) {
    clean_up(function, passes);
    NIR_PASS(passes, canonicalize_loops, function);
  }
  if (NIR_PASS(passes, unroll_row_walks, function, options.target)) {
    clean_up(function, passes);
    NIR_PASS(passes, canonicalize_loops, function);
  }
  const bool combined = NIR_PASS(passes, combine_accesses, function, options.target);
  if (NIR_PASS(passes, share_addresses, function, options.target) || combined)
    NIR_PASS(passes, remove_dead_code, function);
}

GangWidth build_work_item_loops(Builder& b, const Region& region, std::span<Value* const> shared,
                                const WorkItemLoopOptions& options, GangCallees& callees,
                                PassRunner& passes) {
  return LoopBuilder(b, region, shared, options, callees, passes).run();
}

}  // namespace indium::nir
