#include "nir-lite/llvm/diagnostics.hpp"

#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <numeric>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::nir {

bool Diagnostics::handleDiagnostics(const llvm::DiagnosticInfo& info) {
  if (const auto* stack = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(&info)) {
    frames_.push_back(stack->getStackSize());
  } else if (info.getKind() == llvm::DK_MachineOptimizationRemarkMissed) {
    count_spills(static_cast<const llvm::DiagnosticInfoOptimizationBase&>(info));
  } else if (info.getSeverity() == llvm::DS_Error) {
    llvm::raw_string_ostream stream(errors_);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    stream << '\n';
  }
  return true;
}

uint64_t Diagnostics::stack_size(size_t call_depth) {
  constexpr uint64_t call_overhead = 256;  // The return address, the red zone and realignment.
  std::ranges::sort(frames_, std::greater());
  frames_.resize(call_depth);
  return std::accumulate(frames_.begin(), frames_.end(), (call_depth - 1) * call_overhead);
}

// The register allocator speaks of each function, and of each loop with those inside it. A loop of
// the source may have several forms, of which the worst counts.
void Diagnostics::count_spills(const llvm::DiagnosticInfoOptimizationBase& remark) {
  Spills spills{};
  for (const auto& argument : remark.getArgs()) {
    const uint64_t count = util::parse_count(argument.Val).value_or(0);
    if (argument.Key == "NumSpills" || argument.Key == "NumFoldedSpills") spills[0] += count;
    if (argument.Key == "NumReloads" || argument.Key == "NumFoldedReloads") spills[1] += count;
  }
  if (remark.getRemarkName() == "SpillReloadCopies") {
    spills_ = {spills_[0] + spills[0], spills_[1] + spills[1]};
  } else if (spills != Spills{} && remark.isLocationAvailable()) {
    const llvm::DiagnosticLocation place = remark.getLocation();
    Spills& worst = loops_[{place.getRelativePath().str(), place.getLine()}];
    worst = std::max(worst, spills);
  }
}

void Diagnostics::remark_on_spills(const Module& source, Remarks& remarks) const {
  const auto text = [](const Spills& spills) {
    return util::concat(spills[0], " stores and ", spills[1], " loads");
  };
  remarks.add("spills: " + (spills_ == Spills{} ? "none" : text(spills_)));
  for (const auto& [place, spills] : loops_) {
    const auto file = std::ranges::find(source.files, place.first, &SourceFile::name);
    remarks.add(source, {static_cast<uint32_t>(file - source.files.begin()), place.second},
                "spills in the loop: " + text(spills));
  }
}

}  // namespace indium::nir
