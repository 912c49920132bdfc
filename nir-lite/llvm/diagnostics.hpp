// What LLVM says while it makes code.
#pragma once

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>

#include "nir-lite/ir/remarks.hpp"

namespace indium::nir {

class Diagnostics : public llvm::DiagnosticHandler {
 public:
  explicit Diagnostics(bool counts_spills) : counts_spills_(counts_spills) {}

  bool isAnyRemarkEnabled() const override { return counts_spills_; }
  bool isMissedOptRemarkEnabled(llvm::StringRef pass) const override {
    return counts_spills_ && pass == "regalloc";
  }
  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override;

  const std::string& errors() const { return errors_; }
  uint64_t stack_size(size_t call_depth);
  void remark_on_spills(const Module& source, Remarks& remarks) const;

 private:
  using Spills = std::array<uint64_t, 2>;  // Stores and loads.

  void count_spills(const llvm::DiagnosticInfoOptimizationBase& remark);

  bool counts_spills_;
  std::vector<uint64_t> frames_;
  std::string errors_;
  Spills spills_{};
  std::map<std::pair<std::string, uint32_t>, Spills> loops_;  // By file and line.
};

}  // namespace indium::nir
