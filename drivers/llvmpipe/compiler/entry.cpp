#include "drivers/llvmpipe/compiler/entry.hpp"

#include <cstddef>

#include "drivers/llvmpipe/abi.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::llvmpipe {
namespace {

using nir::Builder;
using nir::i64;
using nir::Op;
using nir::Space;
using nir::Type;
using nir::Value;

// A GroupRun's fields, loaded once.
class Run {
 public:
  Run(Builder& b, Value* run) {
    auto field = [&](Type type, size_t offset) {
      return b.load_invariant(type, b.ptr_offset(run, offset));
    };
    for (size_t axis = 0; axis < 3; ++axis) {
      group[axis] = field(i64, offsetof(GroupRun, first_group) + axis * sizeof(uint64_t));
      local_size[axis] = field(i64, offsetof(GroupRun, local_size) + axis * sizeof(uint64_t));
    }
    count = field(i64, offsetof(GroupRun, count));
    local_memory = field(Type::pointer(Space::Local), offsetof(GroupRun, local_memory));
    local_memory_size_ = field(i64, offsetof(GroupRun, local_memory_size));
    private_memory = field(Type::pointer(Space::Private), offsetof(GroupRun, private_memory));
    private_memory_size_ = field(i64, offsetof(GroupRun, private_memory_size));
  }

  // All spaces share the host's addresses, so a pointer's space is where it points.
  Value* is_space(Builder& b, Value* pointer, Space space) const {
    auto is_within = [&](Value* start, Value* size) {
      const unsigned lanes = pointer->type.lanes;
      Value* first = b.splat(b.convert(Op::PtrToInt, start, i64), lanes);
      Value* offset = b.sub(b.convert(Op::PtrToInt, pointer, i64), first);
      return b.compare(Op::ULe, offset, b.splat(size, lanes));
    };
    if (space == Space::Local) return is_within(local_memory, local_memory_size_);
    if (space == Space::Private) return is_within(private_memory, private_memory_size_);
    Value* is_local = is_space(b, pointer, Space::Local);
    return b.invert(b.binary(Op::Or, is_local, is_space(b, pointer, Space::Private)));
  }

  std::array<Value*, 3> group{};
  std::array<Value*, 3> local_size{};
  Value* count;
  Value* local_memory;
  Value* private_memory;

 private:
  Value* local_memory_size_;
  Value* private_memory_size_;
};

}  // namespace

nir::Function& build_entry(nir::Function& group, const std::string& name) {
  nir::Function& entry = *group.module().add_function(name, nir::void_type);
  Value* launch_block = entry.add_param(Type::pointer(Space::Constant));
  Builder b(entry.add_block());
  Run run(b, entry.add_param(Type::pointer(Space::Constant)));
  run.group[0] = b.for_range(run.group[0], b.add(run.group[0], run.count), b.constant(i64, 1),
                             [&](Value*) { b.call(&group, std::array{run.private_memory}); });
  b.ret();

  nir::inline_calls(entry);
  nir::rewrite(entry, [&](Builder& at, Value* value) -> Value* {
    switch (value->op) {
      case Op::LaunchBlock: return launch_block;
      case Op::LocalMemory: return run.local_memory;
      case Op::GroupId: return run.group[value->attributes.axis];
      case Op::LocalSize: return run.local_size[value->attributes.axis];
      case Op::IsSpace: return run.is_space(at, value->operand(0), value->attributes.space);
      default: return nullptr;
    }
  });
  return entry;
}

}  // namespace indium::llvmpipe
