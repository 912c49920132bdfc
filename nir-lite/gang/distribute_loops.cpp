// Loop distribution for register tiles. Sixty-four sums do not fit the registers, so each would be
// loaded and stored in every trip. But they do not depend on each other, and can take turns:
//
//   for (j...)                          for (j...) { s0 += a[j] * b[j]; s1 += a[j] * c[j]; }
//     { s0 += ...; ...; s3 += ...; }  =>  for (j...) { s2 += d[j] * b[j]; s3 += d[j] * c[j]; }
#include <algorithm>
#include <set>

#include "nir-lite/analysis/size.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr size_t most_sums = 256;
constexpr size_t longest_loop = 2000;
// Of a work-item's share of the registers. The rest hold operands.
constexpr double share_for_sums = 0.7;
// The copies repeat loads, but must not come to much more than the loop that they replace.
constexpr double most_growth = 1.9;

// A varying phi, and the varying instructions that give its next value.
struct Sum {
  Value* phi;
  std::set<const Value*> slice;
};

struct Part {
  std::vector<Value*> phis;
  std::set<const Value*> slice;
};

bool only_computes(const Loop& loop, const Divergence& divergence) {
  if (!loop.children.empty() || loop.exits.size() != 1 || divergence.is_divergent(&loop) ||
      loop.exits[0]->predecessors() != std::vector{loop.header} ||
      count_instructions(loop.blocks) > longest_loop)
    return false;
  for (const Block* block : loop.blocks) {
    if (block != loop.header && !block->terminator()->is(Op::Jump)) return false;
    for (const Value* value : *block)
      if (!value->is(Terminator) && (value->has_effect() || value->is(Convergent))) return false;
  }
  return true;
}

// Nothing if one depends on another.
std::vector<Sum> independent_sums(const Loop& loop, const Divergence& divergence) {
  std::vector<Sum> sums;
  for (Value* phi : loop.header->phis()) {
    if (divergence.shape(phi).is_exact()) continue;
    Sum& sum = sums.emplace_back(Sum{phi});
    for (std::vector<const Value*> pending{phi->incoming(loop.latch)}; !pending.empty();) {
      const Value* next = pending.back();
      pending.pop_back();
      if (next == phi || divergence.shape(next).is_strided() || next->block() == nullptr ||
          !divergence.schedule.loops.contains(&loop, next->block()) ||
          !sum.slice.insert(next).second)
        continue;
      if (next->is(Op::Phi)) return {};
      pending.insert(pending.end(), next->operands().begin(), next->operands().end());
    }
  }
  return sums;
}

// Each part takes the sums that share the most with it.
std::vector<Part> partition(std::vector<Sum> sums, unsigned bits_per_part) {
  std::vector<Part> parts;
  unsigned room = 0;
  while (!sums.empty()) {
    if (room < 8 * sums[0].phi->type.size()) {
      parts.emplace_back();
      room = bits_per_part;
    }
    Part& part = parts.back();
    const auto next = std::ranges::min_element(sums, {}, [&](const Sum& sum) {
      return std::ranges::count_if(sum.slice,
                                   [&](const Value* each) { return !part.slice.contains(each); });
    });
    room -= std::min(room, 8 * next->phi->type.size());
    part.phis.push_back(next->phi);
    part.slice.merge(next->slice);
    sums.erase(next);
  }
  return parts;
}

// Puts a copy of the whole loop before it, whose results are used for these phis. What each of the
// two no longer needs is dead.
void split_off(const Loop& loop, const Part& part, Block*& preheader) {
  Function& function = loop.header->function();
  CloneMap map;
  clone_blocks(loop.blocks, function, map);
  Block* header = map.blocks[loop.header];
  Block* between = function.add_block();
  preheader->terminator()->replace_block(loop.header, header);
  header->terminator()->replace_block(loop.exits[0], between);
  Builder(between).jump(loop.header);
  for (Value* phi : loop.header->phis()) phi->replace_block(preheader, between);
  preheader = between;
  for (Value* result : loop.exits[0]->phis())
    if (std::ranges::count(part.phis, result->operand(0)) != 0)
      result->set_operand(0, map.values[result->operand(0)]);
}

std::vector<Part> plan(const Loop& loop, const Divergence& divergence, const GangTarget& target) {
  if (!only_computes(loop, divergence) || loop.header->phis().size() > most_sums) return {};
  std::vector<Sum> sums = independent_sums(loop, divergence);
  uint64_t bits = 0;
  std::set<const Value*> whole;
  for (const Sum& sum : sums) {
    bits += uint64_t{8} * sum.phi->type.size();
    whole.insert(sum.slice.begin(), sum.slice.end());
  }
  const unsigned available = target.registers * target.register_bits / target.native_width();
  if (bits <= available) return {};
  std::vector<Part> parts =
      partition(std::move(sums), static_cast<unsigned>(share_for_sums * available));
  double size = 0;
  for (const Part& part : parts) size += static_cast<double>(part.slice.size());
  return size <= most_growth * static_cast<double>(whole.size()) ? parts : std::vector<Part>();
}

}  // namespace

bool distribute_loops(Function& function, const GangTarget& target) {
  const Divergence divergence = row_divergence(function, target);
  std::vector<std::pair<const Loop*, std::vector<Part>>> plans;
  for (const auto& loop : divergence.schedule.loops.all())
    if (std::vector<Part> parts = plan(*loop, divergence, target); parts.size() > 1)
      plans.emplace_back(loop.get(), std::move(parts));
  for (const auto& [loop, parts] : plans) {
    Block* preheader = loop->preheader;
    for (const Part& part : std::span(parts).subspan(1)) split_off(*loop, part, preheader);
  }
  return !plans.empty();
}

}  // namespace indium::nir
