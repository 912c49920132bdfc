#include "nir-lite/gang/memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "nir-lite/gang/collectives.hpp"

namespace indium::nir {
namespace {

// Beyond this, the in-bounds argument for a stride would need objects further below 4 GiB.
constexpr int64_t max_stride = 1 << 17;

bool is_thread_memory(const Value* access) {
  const Space space = access->operand(0)->type.space;
  return space == Space::Local || space == Space::Private;
}

// In the thread's own memory, a partial access may spill over into other objects.
Attributes vector_attributes(const Value* access) {
  return {.align = std::min(access->attributes.align, accessed_type(access).element_size()),
          .object = is_thread_memory(access) ? 0 : access->attributes.object,
          .is_volatile = access->attributes.is_volatile};
}

}  // namespace

bool GangMemory::Row::is_dense() const {
  const uint64_t distance = std::abs(stride);
  if (distance % type.element_size() != 0 || distance < type.size()) return false;
  if (data != nullptr && distance != type.size() && !is_thread_memory(access)) return false;
  return distance <= std::max(4 * type.element_size(), 2 * type.size()) && distance <= 128;
}

unsigned GangMemory::Row::span() const {
  return (columns() - 1) * (std::abs(stride) / type.element_size()) + type.lanes;
}

unsigned GangMemory::Row::position(unsigned column) const {
  return (stride > 0 ? column : columns() - 1 - column) * (std::abs(stride) / type.element_size());
}

void GangMemory::emit(const Value* access, Value* mask) {
  if (access->is(Op::Frame)) return;  // A gang has no one work-item's variables to show.
  if (access->is(Op::Fence)) {
    b.insert(b.function().create_like(*access));
  } else if (access->is(Op::Clock)) {
    lanes_.define(access, {b.splat(b.emit(Op::Clock, i64), lanes_.gang.width())});
  } else if (access->is(Op::HostCall)) {
    lanes_.define(access, {call_host(access, mask)});
  } else if (access->is(Op::Prefetch)) {
    emit_prefetch(access->operand(0));
  } else if (access->is(Op::Load) && lanes_.shape(access).is_exact()) {
    emit_shared_load(access, mask);
  } else {
    const bool is_plain = access->is(Op::Load) || access->is(Op::Store);
    lanes_.define(access, {is_plain ? load_or_store(access, mask) : atomic(access, mask)});
  }
}

// The lanes of each row, or of the whole gang, read one address.
void GangMemory::emit_shared_load(const Value* load, Value* mask) {
  const unsigned count = lanes_.part_count(lanes_.shape(load));
  std::vector<Value*> rows;
  for (unsigned row = 0; row < count; ++row) {
    Value* pointer =
        count == 1 ? lanes_.at(load->operand(0), 0) : row_start(load, row, row_of(mask, row));
    rows.push_back(b.emit(Op::Load, load->type, {pointer}, load->attributes));
  }
  lanes_.define(load, std::move(rows));
}

// One for each cache line of a row. Scattered lanes get none, since that would cost a gather.
void GangMemory::emit_prefetch(const Value* pointer) {
  constexpr int64_t cache_line = 64;
  const Shape address = lanes_.shape(pointer);
  if (!address.is_strided() || address.stride < 0 || address.stride > cache_line) return;
  const int64_t bytes = std::max<int64_t>(address.stride * lanes_.gang.columns, 1);
  for (unsigned row = 0; row < lanes_.gang.rows; ++row) {
    Value* start = lanes_.at(pointer, row);
    for (int64_t offset = 0; offset < bytes; offset += cache_line)
      b.emit(Op::Prefetch, void_type, {b.ptr_offset(start, offset)});
  }
}

Value* GangMemory::load_or_store(const Value* access, Value* mask) {
  const Shape address = lanes_.shape(access->operand(0));
  if (!address.is_strided() || address.stride < -max_stride || address.stride > max_stride)
    return scattered(access, mask);
  if (address.trust != Shape::Trust::Likely) return strided(access, mask);
  return b.if_else(
      b.unary(Op::Likely, lanes_.has_stride(access->operand(0))),
      [&] { return strided(access, mask); }, [&] { return clamped(access, mask); });
}

// A stencil clamps its indices at the edges of its tile, and often leaves the lanes there idle. If
// the active lanes are in step with the middle one, they still need no gather.
Value* GangMemory::clamped(const Value* access, Value* mask) {
  const Value* pointer = access->operand(0);
  const int64_t stride = lanes_.shape(pointer).stride;
  if (is_all_true(mask) || !access->is(Op::Load) || pointer->type.space != Space::Local ||
      stride != static_cast<int64_t>(access->type.size()))
    return scattered(access, mask);
  const Addresses addresses = Addresses::of(lanes_, pointer, target_.small_objects);
  if (addresses.base == nullptr || stride % addresses.scale != 0) return scattered(access, mask);

  const auto [columns, rows] = lanes_.gang;
  const auto step = static_cast<int64_t>(stride / addresses.scale);
  Value* steps = lanes_.steps(addresses.indices->type.element(), columns, step);
  Value* starts = b.sub(addresses.indices, lanes_.repeat(steps, rows));
  const auto middle = [count = columns](unsigned lane) { return lane / count * count + count / 2; };
  Value* in_step = b.compare(Op::IEq, starts, b.swizzle(starts, lane_list(columns * rows, middle)));
  const auto start_of = [&](unsigned row, Value* row_mask) {
    Value* index = b.extract(starts, middle(row * lanes_.gang.columns));
    return harmless_if_idle(addresses.pointers(b, index), row_mask);
  };
  return b.if_else(
      b.emit(Op::All, boolean, {b.binary(Op::Or, in_step, b.invert(mask))}),
      [&] { return by_rows(access, mask, start_of); }, [&] { return scattered(access, mask); });
}

Value* GangMemory::row_of(Value* wide, unsigned row) {
  const unsigned count = wide->type.lanes / lanes_.gang.rows;
  if (const auto bits = wide->constant_bits())
    return b.constant(wide->type.with_lanes(count), *bits);
  return b.slice(wide, row * count, count);
}

Value* GangMemory::plain(const Value* access, Type type, Value* pointer, Value* data) {
  if (data == nullptr) return b.emit(Op::Load, type, {pointer}, vector_attributes(access));
  b.emit(Op::Store, void_type, {pointer, data}, vector_attributes(access));
  return nullptr;
}

Value* GangMemory::strided(const Value* access, Value* mask) {
  return by_rows(access, mask,
                 [&](unsigned row, Value* row_mask) { return row_start(access, row, row_mask); });
}

Value* GangMemory::by_rows(const Value* access, Value* mask, const RowStart& start_of) {
  Value* data = access->is(Op::Store) ? lanes_.wide(access->operand(1)) : nullptr;
  std::vector<Value*> loaded;
  for (unsigned row = 0; row < lanes_.gang.rows; ++row) {
    Value* row_mask = row_of(mask, row);
    loaded.push_back(row_access({.access = access,
                                 .type = accessed_type(access),
                                 .stride = lanes_.shape(access->operand(0)).stride,
                                 .start = start_of(row, row_mask),
                                 .mask = row_mask,
                                 .data = data != nullptr ? row_of(data, row) : nullptr}));
  }
  return data == nullptr ? b.compose(loaded) : nullptr;
}

Value* GangMemory::row_start(const Value* access, unsigned row, Value* row_mask) {
  const Value* pointer = access->operand(0);
  if (is_all_true(row_mask)) return lanes_.at(pointer, row);

  const Shape address = lanes_.shape(pointer);
  if (address.trust != Shape::Trust::InBounds)
    return harmless_if_idle(lanes_.at(pointer, row), row_mask);
  // The index may have wrapped in an inactive lane, so count back from an active one.
  Value* column = b.unary(Op::Ctz, b.emit(Op::MaskBits, i64, {row_mask}));
  Value* anchor = lanes_.at(pointer, row, column);
  return harmless_if_idle(b.ptr_add(anchor, b.binary_with(Op::Mul, column, -address.stride)),
                          row_mask);
}

// A row may have no active lane, and then its address may be anything.
Value* GangMemory::harmless_if_idle(Value* start, Value* row_mask) {
  if (lanes_.gang.rows == 1) return start;
  Value* active = b.emit(Op::MaskBits, i64, {row_mask});
  const uint64_t reach = uint64_t{128} * lanes_.gang.columns;
  if (harmless_ == nullptr) harmless_ = b.alloca_bytes(2 * reach, 64);
  Value* harmless = b.convert(Op::PtrToInt, b.ptr_offset(harmless_, reach), i64);
  return b.select(b.compare(Op::INe, active, b.constant(i64, 0)), start,
                  b.convert(Op::IntToPtr, harmless, start->type));
}

Value* GangMemory::row_access(const Row& row) {
  if (row.stride == 0) return same_address(row);
  if (!row.is_dense()) return lane_by_lane(row);
  return is_all_true(row.mask) ? dense(row) : partial_dense(row);
}

Value* GangMemory::same_address(const Row& row) {
  if (row.data == nullptr)
    return lanes_.repeat(plain(row.access, row.type, row.start, nullptr), row.columns());

  // Of several stores to one address any may win. Setting bit 0 gives an empty row a winner too.
  const Value* stored = row.access->operand(1);
  if (lanes_.shape(stored).is_uniform())
    return plain(row.access, row.type, row.start, lanes_.at(stored, 0));
  Value* active = b.binary_with(Op::Or, b.emit(Op::MaskBits, i64, {row.mask}), 1);
  Value* last = b.binary_with(Op::Xor, b.unary(Op::Clz, active), 63);
  Value* spilled = lane_loop_.scratch(0, row.data->type.size());
  b.store(spilled, row.data);
  Value* winner = b.ptr_add(spilled, b.binary_with(Op::Mul, last, row.type.size()));
  return plain(row.access, row.type, row.start, b.load(row.type, winner));
}

Value* GangMemory::lowest_address(const Row& row) {
  return b.ptr_offset(row.start, row.stride < 0 ? row.stride * (row.columns() - 1) : 0);
}

// `per_lane` has each lane's elements side by side; `gap` is a scalar to put between lanes.
Value* GangMemory::to_memory_order(const Row& row, Value* per_lane, Value* gap) {
  if (row.stride == row.type.size()) return per_lane;
  std::vector<uint64_t> picks(row.span(), per_lane->type.lanes);
  for (unsigned lane = 0; lane < per_lane->type.lanes; ++lane)
    picks[row.position(lane / row.type.lanes) + lane % row.type.lanes] = lane;
  return b.shuffle(per_lane, b.splat(gap, per_lane->type.lanes), std::move(picks));
}

Value* GangMemory::to_lane_order(const Row& row, Value* in_memory) {
  const unsigned count = row.type.lanes;
  return b.swizzle(in_memory, lane_list(row.columns() * count, [&](unsigned lane) {
                     return row.position(lane / count) + lane % count;
                   }));
}

Value* GangMemory::dense(const Row& row) {
  const Type type = row.type.with_lanes(row.span());
  if (row.data == nullptr)
    return to_lane_order(row, plain(row.access, type, lowest_address(row), nullptr));
  if (row.span() != row.data->type.lanes) return partial_dense(row);
  Value* ordered = to_memory_order(row, row.data, b.undef(type.element()));
  return plain(row.access, type, lowest_address(row), ordered);
}

Value* GangMemory::partial_dense(const Row& row) {
  if (is_thread_memory(row.access) && row.data == nullptr) return dense(row);
  const Type type = row.type.with_lanes(row.span());
  auto element_mask = [&] {
    return to_memory_order(row, lanes_.spread(row.mask, row.type.lanes), b.constant(boolean, 0));
  };
  auto ordered = [&] { return to_memory_order(row, row.data, b.undef(type.element())); };
  auto masked = [&]() -> Value* {
    Value* pointer = lowest_address(row);
    Value* mask = element_mask();
    const Attributes attributes = vector_attributes(row.access);
    if (row.data == nullptr)
      return to_lane_order(row, b.emit(Op::MaskedLoad, type, {pointer, mask}, attributes));
    b.emit(Op::MaskedStore, void_type, {pointer, ordered(), mask}, attributes);
    return nullptr;
  };

  const bool has_masked = type.bits >= target_.narrowest_masked_access;
  if (has_masked && (row.data == nullptr || target_.cheap_masked_stores)) return masked();
  if (is_thread_memory(row.access)) {
    Value* pointer = lowest_address(row);
    Value* old = plain(row.access, type, pointer, nullptr);
    Value* mask = element_mask();
    return plain(row.access, type, pointer, b.select(mask, ordered(), old));
  }
  return b.if_else(
      b.emit(Op::All, boolean, {row.mask}), [&] { return dense(row); },
      [&] { return has_masked ? masked() : lane_by_lane(row); });
}

Value* GangMemory::lane_by_lane(const Row& row) {
  auto one = [&](Value* column, std::span<Value* const> data) {
    Value* pointer = b.ptr_add(row.start, b.binary_with(Op::Mul, column, row.stride));
    return plain(row.access, row.type, pointer, data.empty() ? nullptr : data[0]);
  };
  const size_t inputs = row.data != nullptr ? 1 : 0;
  if (is_all_true(row.mask)) return lane_loop_.run_all(row.columns(), {&row.data, inputs}, one);
  return lane_loop_.run(row.mask, {&row.data, inputs}, row.access->type, one);
}

Value* GangMemory::scattered(const Value* access, Value* mask) {
  const Type type = accessed_type(access);
  const Value* pointer = access->operand(0);
  Value* data = access->is(Op::Store) ? lanes_.wide(access->operand(1)) : nullptr;
  const bool is_word = (type.size() == 4 || type.size() == 8) && type.lanes != 3;
  const bool in_hardware = (data != nullptr ? target_.has_scatter : target_.has_gather) &&
                           is_word && !access->attributes.is_volatile;
  Addresses addresses = in_hardware || !type.is_vector()
                            ? Addresses::of(lanes_, pointer, target_.small_objects)
                            : Addresses::with_moving_base(lanes_, pointer);
  const auto run = [&](Value* its_mask) {
    return in_hardware ? gather_or_scatter(access, addresses, data, its_mask)
                       : scattered_by_lane(access, addresses, data, its_mask);
  };
  const bool first_row_will_do = lanes_.gang.rows > 1 && !access->has_effect() &&
                                 is_all_true(mask) && lanes_.repeats_in_rows(pointer);
  if (!first_row_will_do) return run(mask);
  addresses.indices = row_of(addresses.indices, 0);
  return b.compose(std::vector(lanes_.gang.rows, run(row_of(mask, 0))));
}

Value* GangMemory::gather_or_scatter(const Value* access, const Addresses& addresses, Value* data,
                                     Value* mask) {
  const Type type = accessed_type(access);
  const unsigned width = mask->type.lanes;
  Value* pointers = addresses.pointers(b, addresses.indices);
  const Attributes attributes = vector_attributes(access);
  // A short vector moves as one integer.
  const Type words = (type.is_vector() ? Type::integer(8 * type.size()) : type).with_lanes(width);
  if (data == nullptr)
    return b.bitcast(b.emit(Op::Gather, words, {pointers, mask}, attributes),
                     type.with_lanes(type.lanes * width));
  b.emit(Op::Scatter, void_type, {pointers, b.bitcast(data, words), mask}, attributes);
  return nullptr;
}

Value* GangMemory::scattered_by_lane(const Value* access, const Addresses& addresses, Value* data,
                                     Value* mask) {
  std::vector<Value*> inputs{addresses.indices};
  if (data != nullptr) inputs.push_back(data);
  auto one = [&](Value*, std::span<Value* const> own) {
    return plain(access, accessed_type(access), addresses.pointers(b, own[0]),
                 data != nullptr ? own[1] : nullptr);
  };
  if (is_all_true(mask)) return lane_loop_.run_all(mask->type.lanes, inputs, one);
  return lane_loop_.run(mask, inputs, access->type, one);
}

// One call for each active lane.
Value* GangMemory::call_host(const Value* call, Value* mask) {
  const auto is_uniform = [&](const Value* operand) { return lanes_.shape(operand).is_uniform(); };
  std::vector<Value*> shared;
  std::vector<Value*> inputs;
  for (const Value* operand : call->operands()) {
    shared.push_back(is_uniform(operand) ? lanes_.at(operand, 0) : nullptr);
    if (!is_uniform(operand)) inputs.push_back(lanes_.wide(operand));
  }
  const Type result = call->uses().empty() ? void_type : call->type;
  return lane_loop_.run(mask, inputs, result, [&](Value*, std::span<Value* const> own) {
    std::vector<Value*> operands = shared;
    for (size_t next = 0; Value * &operand : operands)
      if (operand == nullptr) operand = own[next++];
    return b.emit(call->op, call->type, operands);
  });
}

Value* GangMemory::atomic(const Value* access, Value* mask) {
  const Value* pointer = access->operand(0);
  const Combine how = access->attributes.combine;
  if (access->is(Op::AtomicUpdate) && access->type.is_int() && how != Combine::Exchange &&
      lanes_.shape(pointer).is_uniform()) {
    // One update serves the gang; each lane sees what it would have, had they gone in turn.
    const unsigned width = lanes_.gang.width();
    Value* values = lanes_.wide(access->operand(1));
    Value* total = b.extract(reduce_lanes(b, how, values, mask, width), 0);
    Value* old =
        b.emit(access->op, access->type, {lanes_.at(pointer, 0), total}, access->attributes);
    Value* before = scan_lanes(b, how, values, mask, false);
    return b.combine(how, b.splat(old, width), before);
  }

  const Addresses addresses = Addresses::of(lanes_, pointer, target_.small_objects);
  std::vector<Value*> inputs{addresses.indices};
  for (const Value* operand : access->operands().subspan(1)) inputs.push_back(lanes_.wide(operand));
  const bool is_used = !access->uses().empty();
  const auto one = [&](Value*, std::span<Value* const> own) {
    std::vector<Value*> operands(own.begin(), own.end());
    operands[0] = addresses.pointers(b, own[0]);
    Value* result = b.emit(access->op, access->type, operands, access->attributes);
    return is_used ? result : nullptr;
  };
  const auto some = [&] {
    return lane_loop_.run(mask, inputs, is_used ? access->type : void_type, one);
  };
  // These need no lock, so the loop would take as long as they do.
  if (pointer->type.space != Space::Local || is_used) return some();
  return b.if_else(
      b.emit(Op::All, boolean, {mask}),
      [&] { return lane_loop_.run_all(lanes_.gang.width(), inputs, one); }, some);
}

}  // namespace indium::nir
