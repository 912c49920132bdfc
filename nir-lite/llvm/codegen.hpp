// From nir-lite to machine code, through LLVM.
#pragma once

#include <functional>

#include "nir-lite/ir/remarks.hpp"
#include "util/hash.hpp"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace indium::nir {

// Global and constant pointers get address spaces of LLVM's. The others are flat addresses, whose
// null is 0 and whose spaces LLVM infers.
struct GpuKernel {
  unsigned global_space = 1;
  unsigned constant_space = 1;
  unsigned local_space = 3;
  unsigned calling_convention = 0;  // LLVM's number for it.
  // Of the block that the one parameter points to: the kernel's own copy, if it is private.
  uint64_t argument_size = 0;
  std::array<std::string_view, 5> scope_names;    // LLVM's for each Scope; empty is the system's.
  std::map<std::string, std::string> attributes;  // Of every function.
};

// A driver's hooks, which rid optimised code of what its code generator is known to get wrong. Each
// may be empty. The CodeStore does not see them, so they may depend only on the CPU and its
// features.
struct Workarounds {
  std::string_view preparation = {};  // LLVM's passes, as text, to run before `module`.
  std::function<void(llvm::Module&)> module = {};
  std::function<void(const llvm::Module&, llvm::TargetMachine&)> target = {};
  std::function<std::string(std::string_view)> assembly = {};
};

struct Machine {
  std::string triple;  // Empty for this process's.
  std::string cpu;
  std::string features;  // "+avx,+avx2"
  unsigned vector_bits = 0;
  bool fuses_mad = false;
  bool optimize = true;
  bool vectorizes = false;  // The code has scalar parts, for LLVM's own vectorisers.
  std::optional<GpuKernel> gpu;
  bool native_half = false;  // As in BuiltinOptions.
  bool reorders_instructions = false;
  std::vector<const char*> options = {};  // Of LLVM's command line. They last for the process.
  bool source_lines = false;
  Remarks* remarks = nullptr;  // It gets the spills, by line if there are `source_lines`.
  Workarounds workarounds = {};
};

enum class CodeForm : uint8_t { Object, LlvmIr, Assembly };

struct MachineCode {
  util::Bytes bytes;
  uint64_t stack_size = 0;  // Enough for its deepest chain of calls, imports aside.
};

// Keeps what LLVM made of each module. A kernel comes to the same module when its program was
// edited elsewhere, or built with macros that it does not use.
class CodeStore {
 public:
  virtual ~CodeStore() = default;
  virtual std::optional<util::Bytes> load(const util::Digest& key) const = 0;
  virtual void store(const util::Digest& key, util::ByteView contents) const = 0;
};

// For the rest of the process, which the store must outlive.
void use_code_store(const CodeStore& store);

// Compiles one function, which may call others and use constant variables. It has no operation that
// a lowering pass exists for, and no work-item query but a GPU kernel's local_memory. Imports are
// math routines, or those of gpu/target_calls.hpp. It verifies the functions, and what
// it makes of them for LLVM. Throws Error.
MachineCode generate_code(const Function& function, const Machine& machine, CodeForm form);

}  // namespace indium::nir
