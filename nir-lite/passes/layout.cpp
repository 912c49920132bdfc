#include "nir-lite/passes/layout.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_set>

#include "nir-lite/analysis/observed_constants.hpp"
#include "nir-lite/builtins/builtins.hpp"

namespace indium::nir {
namespace {

// Hands out consecutive, aligned pieces of a block.
class Allocator {
 public:
  Allocator(const char* contents, uint64_t limit) : contents_(contents), limit_(limit) {}

  uint64_t take(uint64_t size, uint64_t align) {
    const uint64_t offset = util::align_up(used_, align);
    if (offset > limit_ || size > limit_ - offset)
      throw Error(std::string(contents_) + " are too large");
    used_ = offset + size;
    return offset;
  }
  uint64_t used() const { return used_; }

 private:
  const char* contents_;
  uint64_t limit_;
  uint64_t used_ = 0;
};

constexpr uint64_t largest_block = uint64_t{1} << 47;
constexpr uint64_t largest_launch_block = uint64_t{1} << 30;

// The host relocates only within the block, and a driver's loader only within a kernel's code.
std::unordered_set<const Global*> members_of_block(const Module& module) {
  std::unordered_multimap<const Global*, const Global*> ties;
  std::vector<const Global*> pending = constants_with_observed_addresses(module);
  for (const auto& global : module.globals) {
    const bool is_overaligned =
        global->space == Space::Constant && global->align > abi::max_alignment;
    if ((global->space == Space::Global || is_overaligned) && global->linkage != Linkage::Import)
      pending.push_back(global.get());
    for (const Global::Relocation& relocation : global->relocations) {
      if (relocation.target->space == Space::Local)
        throw Error("the initialiser of '" + global->name + "' points to local memory");
      ties.emplace(global.get(), relocation.target);
      ties.emplace(relocation.target, global.get());
    }
  }
  std::unordered_set<const Global*> members;
  while (!pending.empty()) {
    const Global* global = pending.back();
    pending.pop_back();
    if (!members.insert(global).second) continue;
    for (auto [tie, end] = ties.equal_range(global); tie != end; ++tie)
      pending.push_back(tie->second);
  }
  return members;
}

void write_initial(ProgramLayout& layout, const Global& global) {
  const uint64_t start = layout.offsets.at(&global);
  util::Bytes& bytes = layout.block.initial;
  const auto reserve = [&](uint64_t end) { bytes.resize(std::max<uint64_t>(bytes.size(), end)); };
  if (!global.initial.empty()) {
    reserve(start + global.initial.size());
    std::ranges::copy(global.initial, &bytes[start]);
  }
  for (const Global::Relocation& relocation : global.relocations) {
    const uint64_t offset = start + relocation.offset;
    uint64_t word = 0;
    reserve(offset + sizeof word);
    std::memcpy(&word, &bytes[offset], sizeof word);
    word += layout.offsets.at(relocation.target);
    std::memcpy(&bytes[offset], &word, sizeof word);
    layout.block.relocations.push_back(offset);
  }
}

}  // namespace

ProgramLayout lay_out_program_variables(const Module& module) {
  const std::unordered_set<const Global*> members = members_of_block(module);
  std::vector<const Global*> order;
  for (const auto& global : module.globals)
    if (members.contains(global.get())) order.push_back(global.get());
  return lay_out_variables(std::move(order));
}

ProgramLayout lay_out_variables(std::vector<const Global*> order) {
  // Zeros at the end need not be stored.
  std::stable_partition(order.begin(), order.end(), [](const Global* global) {
    return !global->initial.empty() || !global->relocations.empty();
  });
  ProgramLayout layout;
  Allocator block("the program-scope variables", largest_block);
  for (const Global* global : order) {
    layout.offsets[global] = block.take(std::max<uint64_t>(global->size, 1), global->align);
    layout.block.alignment = std::max(layout.block.alignment, global->align);
  }
  layout.block.size = block.used();
  for (const Global* global : order) write_initial(layout, *global);
  return layout;
}

// Local memory holds scratch space for collectives, then the variables. The host adds the local
// arguments after them.
void lay_out_kernel(abi::KernelInfo& kernel, const Module& module, const Reach& reach,
                    const ProgramLayout& program) {
  Allocator launch("a kernel's arguments", largest_launch_block);
  for (abi::KernelArg& arg : kernel.args)
    arg.offset = static_cast<uint32_t>(launch.take(arg.size, argument_alignment(arg)));
  kernel.hidden_offset = static_cast<uint32_t>(launch.take(0, alignof(abi::HiddenFields)));
  kernel.uses_printf = reach.uses_printf;

  Allocator local("a kernel's local variables", largest_block);
  if (reach.uses_work_group_collectives) local.take(collective_local_size, abi::max_alignment);
  const std::unordered_set<const Global*> reached(reach.globals.begin(), reach.globals.end());
  kernel.variables.clear();
  for (uint32_t number = 0; number < module.globals.size(); ++number) {
    const Global* global = module.globals[number].get();
    if (!reached.contains(global)) continue;
    if (global->space == Space::Local)
      kernel.variables.push_back({number, local.take(global->size + alignment_slack(global->align),
                                                     std::min(global->align, abi::max_alignment))});
    else if (program.offsets.contains(global))
      kernel.variables.push_back({number, program.offsets.at(global)});
  }
  kernel.local_size = local.used();
}

void apply_layout(Module& module, const abi::KernelInfo& kernel,
                  std::vector<std::string> printf_strings) {
  for (const auto& function : module.functions)
    if (function->kernel && function->kernel->name == kernel.name) function->kernel = kernel;
  for (const abi::VariablePlace& place : kernel.variables) {
    if (place.variable >= module.globals.size())
      throw InternalError("the layout names a variable that the program lacks");
    module.globals[place.variable]->offset = place.offset;
  }
  module.printf_strings = std::move(printf_strings);
}

uint32_t argument_alignment(const abi::KernelArg& argument) {
  return 1U << std::countr_zero(argument.size | abi::max_alignment);
}

}  // namespace indium::nir
