#include "tests/kernels/seeded/variant.hpp"

#include <cstdlib>

#include "tests/support/random.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

// Sets a variable unless it is set or `value` is empty, and returns what holds as a shell has it.
std::string suggest(const char* name, const std::string& value) {
  if (!value.empty()) setenv(name, value.c_str(), 0);
  const char* actual = std::getenv(name);
  return actual != nullptr ? util::concat(name, "=", actual, " ") : "";
}

}  // namespace

Variant Variant::choose(uint64_t seed) {
  Random random(~seed);  // The program draws from the seed itself.
  Variant variant;
  variant.optimises_ = !random.one_in(4);
  variant.reaches_host_memory_ = random.one_in(4);
  // With no policy, a kernel's first launch runs its baseline variant.
  const std::string policy =
      suggest("INDIUM_LLVMPIPE_SPECIALIZE", random.pick({"", "always", "never"}));
  const std::string gpu_policy =
      suggest("INDIUM_GPU_SPECIALIZE", policy.find("always") != std::string::npos ? "always" : "");
  const std::string width =
      suggest("INDIUM_LLVMPIPE_WIDTH", random.pick({"", "", "", "", "1", "4", "8", "16", "32"}));
  // An alternative variant gets its share of the groups once the specialised one has been timed.
  if (policy.find("always") != std::string::npos) variant.launches_ = 4;
  variant.description_ =
      policy + gpu_policy + width + (variant.reaches_host_memory_ ? "with a host pointer" : "");
  return variant;
}

// A kernel that may follow host pointers gets the variant for objects of 4 GiB and more.
void Variant::prepare(const Kernel& kernel) const {
  if (!reaches_host_memory_) return;
  const auto svm =
      info<cl_device_svm_capabilities>(clGetDeviceInfo, device(), CL_DEVICE_SVM_CAPABILITIES);
  if ((svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) == 0) return;
  const void* host_pointer = this;
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof host_pointer,
                            &host_pointer));
}

}  // namespace indium::test
