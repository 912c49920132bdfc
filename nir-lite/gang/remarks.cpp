#include "nir-lite/gang/remarks.hpp"

#include "nir-lite/gang/memory.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using util::concat;

std::string remark_on_access(const Value& access, Shape address) {
  const bool loads = access.is(Op::Load);
  const auto size = static_cast<int64_t>(accessed_type(&access).size());
  if (!address.is_strided())
    return loads ? "gather: each work-item loads from an address of its own"
                 : "scatter: each work-item stores to an address of its own";
  if (address.trust == Shape::Trust::Likely)
    return concat("guarded ", loads ? "load" : "store",
                  ": a test chooses between one access and a ", loads ? "gather" : "scatter");
  if (address.stride == 0 || std::abs(address.stride) == size) return "";
  return concat("strided ", loads ? "load" : "store", ": neighbouring work-items are ",
                address.stride, " bytes apart, and use ", size);
}

// The test that ends it has the line of its `for` or `while`.
const Value& exit_test(const Loop& loop, const Loops& loops) {
  for (const Block* block : loop.blocks)
    for (const Block* next : block->successors())
      if (!loops.contains(&loop, next) && block->terminator()->line.line != 0)
        return *block->terminator();
  return *loop.header->terminator();
}

}  // namespace

void remark_on_lanes(const Function& scalar, const VectorizeOptions& options, Remarks& remarks) {
  const Divergence divergence = divergence_for(scalar, options);
  const Loops& loops = divergence.schedule.loops;
  for (const auto& loop : loops.all())
    if (divergence.is_divergent(loop.get()))
      remarks.add(exit_test(*loop, loops),
                  "masked loop: the gang goes round until its last work-item is done");
  for (const Block* block : divergence.schedule.blocks()) {
    for (const Value* value : *block) {
      if (value->line.line == 0 || value->attributes.invariant || !value->is(Accesses)) continue;
      const Shape address = divergence.shape(value->operand(0));
      if (value->is(Op::HostCall)) continue;
      if (value->is(AtomicAccess) && !address.is_uniform())
        remarks.add(*value, "atomic: one work-item at a time");
      if (value->is(AtomicAccess)) continue;
      if (const std::string text = remark_on_access(*value, address); !text.empty())
        remarks.add(*value, text);
    }
  }
}

void remark_on_width(const Function& region, Gang gang, Remarks& remarks) {
  const SourceLine line = first_line(region);
  if (line.line == 0) return;
  remarks.add(region.module(), line,
              gang.width() == 1 ? "from here: scalar code, one work-item at a time"
                                : concat("from here: gangs of ", gang.width(), " work-items",
                                         gang.rows > 1 ? concat(", in ", gang.rows, " rows") : ""));
}

}  // namespace indium::nir
