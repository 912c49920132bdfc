#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

using KnownBytes = std::unordered_map<uint64_t, uint8_t>;

Value* known_value(Function& function, const KnownBytes& known, Type type, uint64_t offset) {
  std::vector<uint64_t> lanes(type.lanes);
  for (uint64_t& lane : lanes) {
    for (unsigned byte = 0; byte < type.element_size(); ++byte) {
      const auto found = known.find(offset++);
      if (found == known.end()) return nullptr;
      lane |= uint64_t{found->second} << (8 * byte);
    }
  }
  return function.constant_lanes(type, std::move(lanes));
}

}  // namespace

bool fold_launch_loads(Function& function, const abi::KernelInfo& kernel,
                       std::span<const abi::KnownWord> known_words) {
  KnownBytes known;
  for (const abi::KnownWord& word : known_words)
    for (unsigned byte = 0; byte < word.size && byte < sizeof word.value; ++byte)
      known[word.offset + byte] = static_cast<uint8_t>(word.value >> (8 * byte));
  const uint64_t block_size = kernel.launch_block_size();
  return rewrite(function, [&](Builder&, Value* load) -> Value* {
    if (!load->is(Op::Load) || load->attributes.is_volatile) return nullptr;
    const OffsetPointer place = split_constant_offset(load->operand(0));
    if (!place.base->is(Op::LaunchBlock) || place.offset > block_size ||
        load->type.size() > block_size - place.offset)
      return nullptr;
    if (Value* constant = known_value(function, known, load->type, place.offset)) return constant;
    if (load->attributes.invariant) return nullptr;
    load->attributes.invariant = true;
    return load;
  });
}

}  // namespace indium::nir
