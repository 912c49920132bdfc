#include "drivers/common/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "drivers/common/compile.hpp"

namespace indium::common {
namespace {

constexpr uint64_t bytes_per_item = 16;
constexpr uint64_t most_items = 1 << 24;  // In one submission.
constexpr uint64_t staging_size = 2 << 20;

// Source rows repeat after `period` bytes, unless that is 0.
constexpr const char* kernel_source = R"(
kernel void move(global uchar* to, ulong to_row, ulong to_slice,
                 global const uchar* from, ulong from_row, ulong from_slice,
                 ulong width, ulong rows, ulong period) {
  const ulong x = 16 * get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= width || y >= rows) return;
  to += x + y * to_row + z * to_slice;
  from += y * from_row + z * from_slice;
  if ((period & (period - 1)) == 0)
    from += x & (period - 1);
  else
    from += x % period;
  const uint size = min(width - x, 16ul);
  const uint bits = (ulong)to | (ulong)from | size;
  if (bits % 16 == 0)
    *(global uint4*)to = *(global const uint4*)from;
  else if (bits % 4 == 0)
    for (uint i = 0; i < size; i += 4) *(global uint*)(to + i) = *(global const uint*)(from + i);
  else
    for (uint i = 0; i < size; ++i) to[i] = from[i];
})";

pipe::Program build_program() {
  const compiler::SourceRequest request{
      .text = kernel_source, .language = {.device_version = 120}, .whole_program = true};
  return compiled(compiler::link({compiled(compiler::compile_source(request))},
                                 compiler::LinkKind::Executable));
}

// Whole groups, shaped so that narrow rows still fill them.
abi::HiddenFields grid_over(const abi::Extent3& extent, uint64_t group_items) {
  const abi::Extent3 items = {util::divide_up(extent[0], bytes_per_item), extent[1], extent[2]};
  const uint64_t across = std::min(std::bit_ceil(items[0]), group_items);
  abi::HiddenFields grid{
      .enqueued_local_size = {across, std::min(items[1], group_items / across), 1}, .work_dim = 3};
  for (size_t axis = 0; axis < items.size(); ++axis) {
    grid.group_count[axis] = util::divide_up(items[axis], grid.enqueued_local_size[axis]);
    grid.global_size[axis] = grid.group_count[axis] * grid.enqueued_local_size[axis];
  }
  return grid;
}

// While the GPU works on one, the host works on another.
struct Stage {
  std::optional<DispatchList> list;
  Move rest;  // What the host has to copy once the GPU is done.

  void finish() {
    if (!list) return;
    list->finish();
    rest.run_on_host();
    list.reset();
  }
};

}  // namespace

const Transfers::Kernel& Transfers::kernel() {
  const std::lock_guard lock(mutex_);
  if (!kernel_.shader) {
    const pipe::Program program = build_program();
    const abi::KernelInfo& info = program.info.kernels.at(0);
    const compiler::KernelRequest request =
        gpu_.request(info.name, {.overlapping_arguments = true});
    kernel_ = {info, gpu_.load(info, compiled(compiler::compile_kernel(program, request)))};
  }
  return kernel_;
}

void Transfers::launch(DispatchList& list, const Move& move, uint64_t period,
                       const Buffer& destination, const Buffer& source) {
  if (move.size() == 0) return;
  const auto& [info, shader] = kernel();
  const auto& [to, from, extent] = move;
  const uint64_t arguments[] = {to.address,   to.row_pitch,   to.slice_pitch,
                                from.address, from.row_pitch, from.slice_pitch,
                                extent[0],    extent[1],      period};
  util::Bytes& block = list.keep(util::Bytes(info.launch_block_size()));
  for (size_t index = 0; index < std::size(arguments); ++index)
    std::memcpy(&block[info.args[index].offset], &arguments[index], sizeof(uint64_t));
  const abi::HiddenFields grid = grid_over(extent, std::min(shader->limits().max_group_size, 256U));
  std::memcpy(&block[info.hidden_offset], &grid, sizeof grid);
  bool is_first = true;
  for (uint64_t taken = 0; taken < all_groups(grid).groups();) {
    if (taken != 0) list.submit();
    const GroupBox box = next_groups(grid, taken, most_items / items_per_group(grid));
    taken += box.groups();
    for_each_part(grid, box, gpu_.traits().most_groups, [&, code = shader.get()](const auto& part) {
      list.add({code, block, 0, part, std::exchange(is_first, false)},
               std::array{&destination, &source});
    });
  }
}

void Transfers::copy(DispatchList& list, const Move& move, const Buffer& destination,
                     const Buffer& source) {
  launch(list, move.merged(), 0, destination, source);
}

void Transfers::fill(DispatchList& list, Move move, util::ByteView pattern,
                     const Buffer& destination) {
  // A work-item may start anywhere in the period, and reads on from there.
  const uint64_t period = util::align_up(bytes_per_item, pattern.size());
  const uint64_t size = period + bytes_per_item;
  const Buffer& source = list.keep(pool_.take(size));
  for (uint64_t index = 0; index < size; ++index)
    source.host()[index] = pattern[index % pattern.size()];
  move.source = {source.address()};
  launch(list, move, period, destination, source);
}

void Transfers::exchange(const Move& move, const Buffer& buffer, Direction direction) {
  Move whole = move.merged();
  if (buffer.host() != nullptr) {
    Rows& inside = direction == Direction::ToDevice ? whole.destination : whole.source;
    inside.address += address_of(buffer.host()) - buffer.address();
    return whole.run_on_host();
  }
  Stage stages[2];
  for (uint64_t index = 0; const std::optional<Move> piece = whole.piece(index, staging_size);
       ++index) {
    Stage& stage = stages[index % 2];
    stage.finish();
    DispatchList& list = stage.list.emplace(gpu_);
    const Buffer& staged = list.keep(pool_.take(piece->size()));
    const Rows for_host{address_of(staged.host()), piece->extent[0]};
    const Rows for_gpu{staged.address(), piece->extent[0]};
    if (direction == Direction::ToDevice) {
      Move{for_host, piece->source, piece->extent}.run_on_host();
      copy(list, {piece->destination, for_gpu, piece->extent}, buffer, staged);
    } else {
      copy(list, {for_gpu, piece->source, piece->extent}, staged, buffer);
      stage.rest = {piece->destination, for_host, piece->extent};
    }
    list.submit();
  }
  for (Stage& stage : stages) stage.finish();
}

void fill_on_host(const Move& move, util::ByteView pattern) {
  const abi::Extent3& extent = move.extent;
  for (uint64_t z = 0; z < extent[2]; ++z)
    for (uint64_t y = 0; y < extent[1]; ++y)
      for (uint64_t x = 0; x < extent[0]; x += pattern.size())
        std::memcpy(move.destination.at({x, y, z}), pattern.data(), pattern.size());
}

}  // namespace indium::common
