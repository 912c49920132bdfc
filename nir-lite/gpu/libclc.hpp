// Math routines from libclc's SPIR-V build.
#pragma once

#include "nir-lite/gpu/estimates.hpp"
#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

// The library indexes tables with what becomes of a NaN, and takes that to be 0.
bool convert_nan_to_zero(Function& function);
NIR_CONTRACT(convert_nan_to_zero, .keeps = Everything);

class Libclc {
 public:
  // The file is read on first use.
  Libclc(std::string path, Estimate estimate, Module& module, PassRunner& passes)
      : path_(std::move(path)), estimate_(estimate), module_(module), passes_(passes) {}

  // Adds the routine with this mangled name to the module, optimised and with its own math lowered.
  // Throws Error.
  Function& routine(const std::string& name);

 private:
  Function& import(const std::string& name);

  std::string path_;
  Estimate estimate_;
  Module& module_;
  PassRunner& passes_;
  std::vector<uint32_t> words_;
  std::map<std::string, Function*> routines_;
};

}  // namespace indium::nir
