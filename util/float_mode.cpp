#include "util/float_mode.hpp"

namespace indium::util {

#if defined(__x86_64__)

QuickFloatMode::QuickFloatMode(bool flush_denormals) : control_(__builtin_ia32_stmxcsr()) {
  constexpr uint32_t exception_flags = 0x003f;
  constexpr uint32_t nearest_without_traps = 0x1f80;
  constexpr uint32_t flush_inputs_and_results = 0x8040;
  const uint32_t wanted = nearest_without_traps | (flush_denormals ? flush_inputs_and_results : 0);
  // Writing the register stalls the pipeline, so it is done only when needed.
  if ((control_ & ~exception_flags) != wanted) __builtin_ia32_ldmxcsr(wanted);
}

QuickFloatMode::~QuickFloatMode() {
  if (__builtin_ia32_stmxcsr() != control_) __builtin_ia32_ldmxcsr(control_);
}

#else

QuickFloatMode::QuickFloatMode(bool flush_denormals) {
  constexpr uint64_t flush_to_zero = 1 << 24;
  const uint64_t wanted = flush_denormals ? flush_to_zero : 0;
  asm volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control_), "=r"(status_));
  // Writing the register stalls the pipeline, so it is done only when needed.
  if (control_ != wanted) asm volatile("msr fpcr, %0" : : "r"(wanted));
}

QuickFloatMode::~QuickFloatMode() {
  uint64_t control = 0, status = 0;
  asm volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control), "=r"(status));
  if (control != control_) asm volatile("msr fpcr, %0" : : "r"(control_));
  if (status != status_) asm volatile("msr fpsr, %0" : : "r"(status_));
}

#endif

}  // namespace indium::util
