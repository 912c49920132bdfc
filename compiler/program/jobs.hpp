// The steps after SPIR-V, for the server and the command line alike. A failure throws nir::Error.
#pragma once

#include <memory>

#include "compiler/backend.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::compiler {

using Modules = std::span<const pipe::SpirvModule>;

// Trusts the modules to be valid. If the request names a kernel, the others may be left out.
std::unique_ptr<nir::Module> read_modules(Modules modules, const KernelRequest& request = {});

// Finds every fault that a build must report.
abi::ProgramInfo check_and_describe(Modules modules, LinkKind kind);

const Backend& find_backend(std::string_view driver);

// The modules must have passed check_and_describe, which gave the layout.
util::Bytes generate_kernel(Modules modules, const KernelRequest& request,
                            const KernelLayout& layout, Output output, nir::PassRunner& passes);
// The same for a program that has been read, but not linked. It is consumed.
util::Bytes generate_kernel(nir::Module& program, const pipe::CodeOptions& options,
                            const KernelRequest& request, const KernelLayout& layout, Output output,
                            nir::PassRunner& passes);

}  // namespace indium::compiler
