#include "drivers/llvmpipe/imports.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "pipe/error.hpp"
#include "util/text.hpp"

#if defined(__x86_64__)
// Half conversions, from the C++ compiler's own run-time library. Only their addresses are used.
extern "C" void __extendhfsf2(), __extendhfdf2(), __truncsfhf2(), __truncdfhf2();
#endif

namespace indium::llvmpipe {
namespace {

// What LLVM calls where an instruction set lacks the operation. Each has a float form too.
constexpr std::string_view libm_routines[] = {"ceil", "copysign", "floor",     "fma",   "fmax",
                                              "fmin", "fmod",     "frexp",     "ldexp", "nearbyint",
                                              "rint", "round",    "roundeven", "sqrt",  "trunc"};

bool is_libm_routine(std::string_view name) {
  if (name.ends_with('f')) name.remove_suffix(1);
  return std::ranges::find(libm_routines, name) != std::end(libm_routines);
}

// The library stays loaded for good, like the code that calls it may.
void* find_in_library(const char* library, const std::string& name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) throw pipe::Error(pipe::Status::CompileFailed, dlerror());
  void* address = dlsym(handle, name.c_str());
  dlclose(handle);
  return address;
}

template <typename Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_import(const std::string& name) {
  if (name.starts_with("Sleef_")) return find_in_library("libsleef.so.3", name);
  if (is_libm_routine(name)) return find_in_library("libm.so.6", name);
  if (name == "memcpy") return address_of(std::memcpy);
  if (name == "memmove") return address_of(std::memmove);
  if (name == "memset") return address_of(std::memset);
#if defined(__x86_64__)
  if (name == "__extendhfsf2") return address_of(__extendhfsf2);
  if (name == "__extendhfdf2") return address_of(__extendhfdf2);
  if (name == "__truncsfhf2") return address_of(__truncsfhf2);
  if (name == "__truncdfhf2") return address_of(__truncdfhf2);
#endif
  return nullptr;
}

}  // namespace indium::llvmpipe
