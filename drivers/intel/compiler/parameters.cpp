#include "drivers/intel/compiler/parameters.hpp"

#include <utility>

#include "drivers/intel/abi.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::intel {
namespace {

using namespace nir;

// Each takes up to 8 bytes of a thread's 128 registers, for as long as it is needed.
constexpr size_t most_pushed_values = 64;

class Passer {
 public:
  Passer(Function& kernel, Parameters& result)
      : kernel_(kernel), result_(result), block_size_(kernel.kernel->launch_block_size()) {}

  void run() {
    rewrite(kernel_, [&](Builder& b, Value* value) { return push_load(b, value); });
    remove_dead_code(kernel_);
    result_.constants = gather_constants(kernel_, [&](Builder& b, Type pointer) {
      return read_field(b, offsetof(DispatchFields, constants), pointer);
    });
    rewrite(kernel_, [&](Builder& b, Value* value) { return answer(b, value); });
  }

 private:
  Value* parameter(uint64_t source, Type type) {
    Value*& known = parameters_[{source, type.bits}];
    if (known == nullptr) {
      known = kernel_.add_param(type);
      result_.sources.push_back(static_cast<uint32_t>(source));
    }
    return known;
  }

  // Addresses travel as integers, for which IGC makes no surfaces.
  Value* read(Builder& b, uint64_t source, Type type) {
    Value* bits = parameter(source, type.as_int());
    return type.is_pointer() ? b.convert(Op::IntToPtr, bits, type) : b.bitcast(bits, type);
  }
  Value* read_field(Builder& b, size_t offset, Type type) {
    return read(b, block_size_ + offset, type);
  }

  Value* push_load(Builder& b, Value* load) {
    if (!load->is(Op::Load) || !load->attributes.invariant) return nullptr;
    const Type type = load->type;
    const auto [base, offset] = split_constant_offset(load->operand(0));
    if (!base->is(Op::LaunchBlock)) return nullptr;
    // The fields after the block are only to be had in registers.
    if (offset < block_size_ && parameters_.size() + type.lanes > most_pushed_values)
      return nullptr;
    std::vector<Value*> lanes;
    for (uint64_t lane = 0; lane < type.lanes; ++lane)
      lanes.push_back(read(b, offset + lane * type.element_size(), type.element()));
    return b.compose(lanes);
  }

  Value* answer(Builder& b, Value* query) {
    switch (query->op) {
      case Op::LaunchBlock:
        result_.reads_launch_block = true;
        return read_field(b, offsetof(DispatchFields, launch_block), query->type);
      case Op::LocalMemory:
        return parameter(block_size_ + offsetof(DispatchFields, local_memory), query->type);
      case Op::GroupId: {
        const unsigned axis = query->attributes.axis;
        const size_t first = offsetof(DispatchFields, first_group) + axis * sizeof(uint64_t);
        return b.add(b.query(Op::GroupId, axis), read_field(b, first, i64));
      }
      default: return nullptr;
    }
  }

  Function& kernel_;
  Parameters& result_;
  uint64_t block_size_;
  std::map<std::pair<uint64_t, unsigned>, Value*> parameters_;  // By source and width.
};

}  // namespace

bool pass_parameters(Function& kernel, Parameters* result) {
  Passer(kernel, *result).run();
  return true;
}

}  // namespace indium::intel
