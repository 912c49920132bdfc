#include <algorithm>
#include <cstring>

#include "compiler/program/spirv_words.hpp"
#include "tests/fuzz/targets.hpp"

namespace indium::fuzz {
namespace {

using test::Random;
using Words = std::vector<uint32_t>;

// Small, or next to a power of two, as sizes that overflow are.
uint64_t awkward_number(Random& random) {
  if (random.one_in(2)) return uint64_t{random.below(20)} - 2;
  return (uint64_t{1} << random.below(64)) + random.below(3) - 1;
}

// Instructions with one opcode have operands of one kind in each place.
const Words& relative_of(const Words& instruction, const std::vector<Words>& code, Random& random) {
  std::vector<const Words*> relatives;
  for (const Words& other : code)
    if (other[0] == instruction[0]) relatives.push_back(&other);
  return *random.pick(relatives);
}

// The first word of each instruction is its opcode alone.
void mutate_instruction(std::vector<Words>& code, uint32_t id_bound, Random& random) {
  const auto place = code.begin() + random.below(code.size());
  Words& words = *place;
  const size_t index = words.size() - 1 - random.below(std::max<size_t>(words.size() - 1, 1));
  const Words& relative = relative_of(words, code, random);
  switch (random.below(12)) {
    case 0: code.erase(place); break;
    case 1: std::swap(words, code[random.below(code.size())]); break;
    case 2: words[0] += random.below(17) - 8; break;
    case 3: words[0] = random.below(spv::OpPtrDiff + 1); break;
    case 4: words.resize(random.between(1, words.size() + 1), words.back()); break;
    case 5: words[index] = random.below(std::max(id_bound, 1U)); break;
    case 6:
    case 7: words[index] = static_cast<uint32_t>(awkward_number(random)); break;
    case 8: words[index] += random.below(9) - 4; break;
    default: words[index] = relative[std::min(index, relative.size() - 1)];
  }
}

}  // namespace

void mutate_bytes(util::Bytes& input, Random& random) {
  if (input.empty()) input.resize(1);
  const size_t at = random.below(input.size());
  const size_t width = size_t{1} << random.below(4);
  const uint64_t number = awkward_number(random);
  switch (random.below(8)) {
    case 0: return input.resize(at);
    case 1: input.insert(input.begin() + at, random.pick(input)); break;
    case 2: input[at] ^= std::byte{1} << random.below(8); break;
    default: std::memcpy(&input[at / width * width], &number, std::min(width, input.size() - at));
  }
}

void mutate_spirv(util::Bytes& input, Random& random) {
  Words module(input.size() / sizeof(uint32_t));
  std::copy_n(input.begin(), module.size() * sizeof(uint32_t),
              std::as_writable_bytes(std::span(module)).begin());
  const auto instructions = compiler::split_instructions(module);
  if (!instructions || instructions->empty() || random.one_in(20))
    return mutate_bytes(input, random);

  std::vector<Words> code;
  for (const compiler::Instruction instruction : *instructions)
    code.emplace_back(instruction.begin(), instruction.end())[0] = compiler::opcode(instruction);
  mutate_instruction(code, module[3], random);
  module.resize(compiler::header_words);
  for (Words& words : code) {
    words[0] = compiler::first_word(compiler::opcode(words), words.size());
    module.insert(module.end(), words.begin(), words.end());
  }
  const util::ByteView bytes = std::as_bytes(std::span(module));
  input.assign(bytes.begin(), bytes.end());
}

}  // namespace indium::fuzz
