// Divergence analysis. It changes nothing, but labels values and branches:
//
//   %table = load global* %p                =>  uniform
//   %offset = mul i64 %x, 8                     strided by 8
//   %own = ptr_add global* %table, %offset      strided by 8
//   %v = load i64 %own                          varying
//   %positive = slt bool i64 0, %v              varying
//   branch %positive, then, done                splits the lanes
#pragma once

#include <set>
#include <tuple>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/schedule.hpp"
#include "nir-lite/gang/alignment.hpp"
#include "nir-lite/gang/gang.hpp"

namespace indium::nir {

struct DivergenceOptions {
  Gang gang;
  std::vector<Shape> params;
  // Those of the first three parameters that have a stride start rows on a multiple of the columns.
  bool aligned_ids = false;
  bool small_objects = false;
  // The lanes are a whole work-group, so a sub-group's results differ between them.
  bool whole_group = false;
  // They also run at different times, so only a load that the group cannot change is uniform.
  bool gangs_run_apart = false;
  // Speculate that lanes agree on early branches where they usually do, such as a bounds check. A
  // failure must be detected before any effect, so that other code can run the gang instead.
  bool may_speculate = false;
  bool speculate_on_entry_branch = false;  // Whatever its condition.
};

// Finds the shape of every value, and where lanes take different paths. Needs canonical loops, and
// private memory that has a different address in each lane.
class Divergence {
 public:
  Divergence(const Function& function, DivergenceOptions options);

  const Schedule schedule;

  Shape shape(const Value* value) const;
  std::vector<Shape> operand_shapes(const Value* value) const;
  // Lanes may take both sides of the block's branch.
  bool splits(const Block* block) const { return facts_[block].splits; }
  bool speculates(const Block* block) const { return facts_[block].speculates; }
  // Either all lanes reach the block together or none does.
  bool is_converged(const Block* block) const { return !facts_[block].partial; }
  // Lanes may leave the loop in different iterations, or by different exits.
  bool is_divergent(const Loop* loop) const { return facts_[loop->header].divergent_loop; }

 private:
  struct BlockFacts {
    bool early = false;  // Little has been done by its end, and nothing that cannot be redone.
    bool splits = false;
    bool speculates = false;
    bool partial = false;
    bool merges = false;  // Lanes that parted arrive by different edges or at different times.
    bool divergent_loop = false;
  };

  void find_early_blocks();
  Shape compute(const Value* value) const;
  bool has_one_source(const Value* phi) const;
  Shape phi_shape(const Value* phi) const;
  Shape collective_shape(const Value* value) const;
  bool visit_branch(Block* block);
  void follow_split(Block* origin);

  DivergenceOptions options_;
  const Alignment alignment_;
  ValueTable<Shape> shapes_;
  BlockTable<BlockFacts> facts_;
  // Pairs of positions from which follow_split has gone on, for a branch in that loop.
  std::set<std::tuple<const Loop*, unsigned, unsigned>> walked_;
};

}  // namespace indium::nir
