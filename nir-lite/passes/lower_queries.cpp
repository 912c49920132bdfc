#include <cstddef>

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

using abi::HiddenFields;

struct Queries {
  Builder& b;
  const abi::KernelInfo& kernel;
  const abi::Extent3& local_size;
  unsigned axis;

  Value* field(size_t offset) const {
    return b.load_launch(i64, kernel.hidden_offset + offset + axis * sizeof(uint64_t));
  }
  Value* if_known(uint64_t size) const { return size != 0 ? b.constant(i64, size) : nullptr; }
  Value* local_id() const {
    if (local_size[axis] == 1) return b.constant(i64, 0);
    Value* id = b.query(Op::LocalId, axis);
    id->attributes.bound = std::min<uint64_t>(local_size[axis], UINT32_MAX);
    return id;
  }

  Value* enqueued_size(uint64_t known) const {
    return known != 0 ? if_known(known) : field(offsetof(HiddenFields, enqueued_local_size));
  }

  // The local ID comes last, so that the rest is the same for a whole group. Where every group has
  // one size and that is not the enqueued one, there is only group 0.
  Value* global_id() const {
    Value* group = b.query(Op::GroupId, axis);
    Value* start = b.mul(group, enqueued_size(local_size[axis]));
    start = b.add(start, field(offsetof(HiddenFields, global_offset)));
    return local_size[axis] == 1 ? start : b.add(start, local_id());
  }
};

}  // namespace

bool lower_queries(Function& function, const abi::KernelInfo& kernel,
                   const abi::Extent3& local_size, uint32_t sub_group_size) {
  return rewrite(function, [&](Builder& b, Value* query) -> Value* {
    const unsigned axis = query->attributes.axis;
    const Queries answer{b, kernel, local_size, axis};
    switch (query->op) {
      case Op::GlobalId: return answer.global_id();
      case Op::GlobalSize: return answer.field(offsetof(HiddenFields, global_size));
      case Op::GlobalOffset: return answer.field(offsetof(HiddenFields, global_offset));
      case Op::GroupCount: return answer.field(offsetof(HiddenFields, group_count));
      case Op::WorkDim: return answer.field(offsetof(HiddenFields, work_dim));
      case Op::EnqueuedLocalSize: return answer.enqueued_size(kernel.required_group_size[axis]);
      case Op::LocalSize: return answer.if_known(local_size[axis]);
      case Op::LocalId: return local_size[axis] != 0 ? answer.local_id() : nullptr;
      case Op::MaxSubGroupSize: return b.constant(i64, sub_group_size);
      default: return nullptr;
    }
  });
}

}  // namespace indium::nir
