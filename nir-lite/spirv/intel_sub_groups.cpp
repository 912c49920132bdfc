// SPV_INTEL_subgroups: shuffles, and blocks of a buffer or an image of which each lane has a
// column.
#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

class SubGroup {
 public:
  SubGroup(Body& body, const Instruction& in) : body_(body), b_(body.b), in_(in) {}

  Value* shuffle() { return shuffle_lanes(b_, operand(0), operand(1)); }
  Value* shuffle_xor() { return shuffle_lanes(b_, operand(0), relative_lane(Op::Xor, operand(1))); }

  // The two operands are the lanes of two sub-groups in a row. Going up starts from the second.
  Value* shuffle_across(bool up) {
    Value* size = query(Op::MaxSubGroupSize);
    Value* lane = relative_lane(up ? Op::Sub : Op::Add, operand(2));
    if (up) lane = b_.add(lane, size);
    Value* inside = b_.binary(Op::And, lane, b_.binary_with(Op::Sub, size, 1));
    Value* first = shuffle_lanes(b_, operand(0), inside);
    Value* second = shuffle_lanes(b_, operand(1), inside);
    return b_.select(b_.compare(Op::ULt, lane, size), first, second);
  }

  Value* read_block(bool of_image) {
    const Type type = checked(body_.result_type(in_).value);
    std::vector<Value*> rows;
    for (unsigned row = 0; row < type.lanes; ++row)
      rows.push_back(of_image ? b_.emit(Op::ImageReadBytes, type.element(),
                                        {operand(0), coordinate(type, row)}, plane)
                              : b_.load(type.element(), address(type, row)));
    return b_.compose(rows);
  }

  Value* write_block(bool of_image) {
    Value* data = operand(of_image ? 2 : 1);
    const Type type = checked(data->type);
    for (unsigned row = 0; row < type.lanes; ++row) {
      Value* element = b_.extract(data, row);
      if (of_image)
        b_.emit(Op::ImageWriteBytes, void_type, {operand(0), coordinate(type, row), element},
                plane);
      else
        b_.store(address(type, row), element);
    }
    return nothing(b_);
  }

 private:
  static constexpr Attributes plane{.image = abi::ImageKind::Plane};

  static Type checked(Type block) {
    if (!block.is_int()) malformed("a sub-group's block holds something other than integers");
    return block;
  }

  Value* operand(size_t index) { return body_.value(in_[index]); }
  Value* query(Op op) { return b_.resize(b_.query(op), i32); }
  Value* relative_lane(Op op, Value* distance) {
    Value* lane = query(Op::SubGroupLocalId);
    return b_.binary(op, lane, b_.resize(distance, i32));
  }

  Value* address(Type type, unsigned row) {
    Value* start = b_.binary_with(Op::Mul, b_.query(Op::MaxSubGroupSize), row);
    Value* index = b_.add(b_.query(Op::SubGroupLocalId), start);
    return b_.ptr_add(operand(0), b_.binary_with(Op::Mul, index, type.element_size()));
  }
  Value* coordinate(Type type, unsigned row) {
    Value* steps[] = {b_.binary_with(Op::Mul, query(Op::SubGroupLocalId), type.element_size()),
                      b_.constant(i32, row)};
    return b_.add(b_.compose(steps), operand(1));
  }

  Body& body_;
  Builder& b_;
  const Instruction& in_;
};

}  // namespace

Value* read_intel_sub_group(Body& body, const Instruction& in) {
  SubGroup group(body, in);
  switch (in.opcode) {
    case spv::OpSubgroupShuffleINTEL: return group.shuffle();
    case spv::OpSubgroupShuffleXorINTEL: return group.shuffle_xor();
    case spv::OpSubgroupShuffleDownINTEL: return group.shuffle_across(false);
    case spv::OpSubgroupShuffleUpINTEL: return group.shuffle_across(true);
    case spv::OpSubgroupBlockReadINTEL: return group.read_block(false);
    case spv::OpSubgroupBlockWriteINTEL: return group.write_block(false);
    case spv::OpSubgroupImageBlockReadINTEL: return group.read_block(true);
    case spv::OpSubgroupImageBlockWriteINTEL: return group.write_block(true);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
