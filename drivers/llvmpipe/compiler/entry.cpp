#include "drivers/llvmpipe/compiler/entry.hpp"

#include <algorithm>
#include <cstddef>

#include "drivers/llvmpipe/abi.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"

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

  // What the thread's last group left would differ from launch to launch.
  void clear_local_memory(Builder& b) const {
    const Type piece = nir::i32.with_lanes(abi::max_alignment / nir::i32.size());
    b.for_range(b.constant(i64, 0), local_memory_size_, b.constant(i64, piece.size()),
                [&](Value* offset) {
                  b.store(b.ptr_add(local_memory, offset), b.constant(piece, 0), piece.size());
                });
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

// Those of an entry point, which the functions that it calls get too.
struct Params {
  Value* launch_block;
  Value* run;

  static Params add_to(nir::Function& function) {
    return {function.add_param(Type::pointer(Space::Constant)),
            function.add_param(Type::pointer(Space::Constant))};
  }
};

void answer_queries(nir::Function& function, Params params, const Run& run) {
  nir::rewrite(function, [&](Builder& at, Value* value) -> Value* {
    switch (value->op) {
      case Op::LaunchBlock: return params.launch_block;
      case Op::LocalMemory: return run.local_memory;
      case Op::GroupId: return run.group[value->attributes.axis];
      case Op::LocalSize: return run.local_size[value->attributes.axis];
      case Op::IsSpace: return run.is_space(at, value->operand(0), value->attributes.space);
      case Op::Call:
        if (!value->callee->blocks().empty())
          for (Value* more : {params.launch_block, params.run, run.group[0]})
            value->add_operand(more);
        return nullptr;
      default: return nullptr;
    }
  });
}

void answer_from_params(nir::Function& callee) {
  const Params params = Params::add_to(callee);
  Builder b(callee.entry()->first());
  Run run(b, params.run);
  run.group[0] = callee.add_param(i64);
  answer_queries(callee, params, run);
}

}  // namespace

std::vector<nir::Function*> build_entry(nir::Function& group, const std::string& name) {
  nir::Function& entry = *group.module().add_function(name, nir::void_type);
  const Params params = Params::add_to(entry);
  Builder b(entry.add_block());
  Run run(b, params.run);
  std::vector<nir::Function*> functions = nir::defined_functions(group);
  const bool has_local_memory =
      nir::any_instruction(functions, [](const Value& value) { return value.is(Op::LocalMemory); });
  run.group[0] =
      b.for_range(run.group[0], b.add(run.group[0], run.count), b.constant(i64, 1), [&](Value*) {
        if (has_local_memory) run.clear_local_memory(b);
        b.call(&group, std::array{run.private_memory});
      });
  b.ret();

  const auto is_part_of_group = [&](const nir::Function* each) {
    return each != &group && !each->no_inline;
  };
  if (std::ranges::none_of(functions, is_part_of_group)) {
    nir::inline_calls(entry);
    functions.pop_back();
  }
  for (nir::Function* callee : functions) answer_from_params(*callee);
  answer_queries(entry, params, run);
  functions.insert(functions.begin(), &entry);
  return functions;
}

}  // namespace indium::llvmpipe
