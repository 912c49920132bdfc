// One variant of a kernel, ready to call.
#pragma once

#include <memory>

#include "drivers/llvmpipe/abi.hpp"
#include "util/elf_loader.hpp"

namespace indium::llvmpipe {

class Kernel {
 public:
  // `compiled` is a serialised KernelCode, and `label` its name in profiles. Throws pipe::Error.
  Kernel(util::ByteView compiled, const std::string& label, std::string remarks = {});

  // Without its object file.
  const KernelCode& code() const { return code_; }
  bool can_run() const { return entry_ != nullptr; }  // A lazy compile may leave no code.
  const std::string& remarks() const { return remarks_; }
  uint64_t object_size() const { return object_size_; }

  void run(const std::byte* launch_block, const GroupRun& groups) const {
    entry_(launch_block, &groups);
  }

 private:
  KernelCode code_;
  std::string remarks_;
  uint64_t object_size_ = 0;
  std::unique_ptr<util::LoadedObject> object_;
  EntryPoint entry_ = nullptr;
};

}  // namespace indium::llvmpipe
