// A driver's compiler half, as indium-compiler sees it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/client.hpp"

namespace indium::nir {
class Module;
class PassRunner;
struct NamedPass;
}  // namespace indium::nir

namespace indium::compiler {

enum class Output : uint8_t { Code, Nir, LlvmIr, Assembly };

struct Backend {
  std::string_view driver;
  // The KernelRequest::target of this machine, for the command line.
  std::string (*default_target)();
  // Consumes a linked module. The options are those of the whole program. Outputs other than Code
  // are text. Throws nir::Error.
  util::Bytes (*compile)(nir::Module& module, const KernelRequest& request,
                         const pipe::CodeOptions& options, Output output, nir::PassRunner& passes);
  // Its passes, with the arguments that `compile` would give them. The request must outlive them.
  std::vector<nir::NamedPass> (*passes)(const KernelRequest& request);
};

// The back ends in this build. The build generates its definition from the `drivers` option.
std::span<const Backend* const> backend_table();

}  // namespace indium::compiler
