// Passes by name, so that the command line can run one at a time.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "nir-lite/gpu/estimates.hpp"
#include "nir-lite/passes/stages.hpp"

namespace indium::nir {

struct PassInput {
  Function& function;
  const Function& root;           // The kernel, or else the last function.
  const abi::KernelInfo& kernel;  // Empty if the module has none.
  PassRunner& passes;
};

struct NamedPass {
  std::string_view name;
  Contract contract;
  std::function<bool(const PassInput&)> run;  // Returns whether it changed the module.
  bool takes_root = contract.edits_callees || (contract.needs & IsKernel) != 0;
};

using PassList = std::vector<NamedPass>;

// An entry for a pass and its extra arguments, which may use `input`. Variables are copied.
#define NIR_NAMED_PASS(pass, ...)                                                         \
  ::indium::nir::NamedPass {                                                              \
    ::indium::nir::unqualified(#pass), pass##_contract,                                   \
        [=](const ::indium::nir::PassInput& input) {                                      \
          return NIR_PASS(input.passes, pass, input.function __VA_OPT__(, ) __VA_ARGS__); \
        }                                                                                 \
  }

// These add the passes of a folder: passes/ with builtins/, gang/, and gpu/.
void list_shared_passes(PassList& list, const LowerOptions& options);
struct GangTarget;
void list_gang_passes(PassList& list, const GangTarget& target, unsigned gang_width);
// Without those whose arguments only a driver has.
void list_gpu_passes(PassList& list, const LowerOptions& options);
NamedPass named_lower_math(Estimate estimate, const char* libclc_path);
// Makes a pass that calls load_driver_field refuse a function in which that cannot work.
NamedPass reading_driver_fields(NamedPass pass);

// The kernel's required size, or else the device's.
uint32_t sub_group_size_for(const PassInput& input, const LowerOptions& options);

}  // namespace indium::nir
