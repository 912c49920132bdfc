#pragma once

#include <variant>

#include "frontend/core/memory.hpp"
#include "frontend/core/program.hpp"

namespace indium::core {

// What the application has set on a kernel. Recording a command takes a copy.
struct Arguments {
  struct Unset {};
  struct InBlock {};  // Plain values, samplers and null pointers.
  struct LocalBytes {
    uint64_t size;
  };
  struct SharedPointer {  // SVM, USM or any host address.
    const void* pointer;
  };
  struct DeviceAddress {
    uint64_t address;
  };
  // A kernel must not keep a memory object alive.
  using Binding =
      std::variant<Unset, InBlock, LocalBytes, SharedPointer, DeviceAddress, std::weak_ptr<Memory>>;

  bool all_set() const;

  util::Bytes block;  // The launch block, less all that depends on the device or the grid.
  std::vector<Binding> bindings;

  // What the kernel reaches through pointers in memory.
  std::vector<const void*> svm_pointers;
  std::vector<const void*> usm_pointers;
  std::vector<uint64_t> device_addresses;
  bool reaches_all_usm = false;
};

// A kernel on one device.
struct KernelCode {
  const abi::KernelInfo& info() const { return executable->info().kernels[index]; }
  const std::shared_ptr<pipe::Shader>& shader() const { return executable->shader(index); }
  pipe::ShaderLimits limits() const { return shader()->limits(); }

  Executable* executable = nullptr;
  size_t index = 0;
};

class Kernel : public ObjectOf<cl_kernel, Tag::Kernel, CL_INVALID_KERNEL> {
 public:
  Kernel(Program& program, std::string_view name);

  Program& program() const { return *program_; }
  Context& context() const { return program_->context(); }
  // The arguments are alike on all devices.
  const abi::KernelInfo& info() const { return *info_; }

  // Where the program is not built, the first returns null and the second throws.
  const KernelCode* find_code(const Device& device) const;
  const KernelCode& code(const Device& device) const;
  // Lets its machine code be made ahead.
  void expect_launch() const;

  Arguments arguments;

 private:
  const std::shared_ptr<Program> program_;
  const std::shared_ptr<void> pin_;
  const Builds builds_;
  std::vector<KernelCode> codes_;  // In the order of the program's devices.
  const abi::KernelInfo* info_ = nullptr;
};

// Any one of the executables; throws if there is none.
const Executable& first_executable(const Builds& builds);

}  // namespace indium::core
