// The ways in which a submission can go wrong through no mistake of the driver's, and what the
// kernel tells of each. INDIUM_SIM_MISHAP chooses the one that befalls the submission of
// INDIUM_SIM_HANG.
#pragma once

#include <amdgpu_drm.h>

#include <cerrno>

#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {

struct Mishap {
  std::string_view name;
  uint64_t flags;  // Of the context's state.
  int error = 0;   // Of the fence. With one, the context's later work is cancelled too.
  bool work_runs = false;
  uint64_t stray_address = 0;
};

inline const Mishap& chosen_mishap() {
  constexpr uint64_t reset = AMDGPU_CTX_QUERY2_FLAGS_RESET;
  static constexpr Mishap mishaps[] = {
      {"", reset | AMDGPU_CTX_QUERY2_FLAGS_GUILTY, ECANCELED},
      {"soft-reset", reset, ENODATA},
      {"ring-reset", reset, ETIME},
      {"stray-access", 0, 0, true, 0xbad000},
      // Another program has hung.
      {"foreign-soft-reset", reset, 0, true},
      {"foreign-ring-reset", reset},
      {"foreign-gpu-reset", reset, ECANCELED},
      {"memory-loss", reset | AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST, ECANCELED},
  };
  for (const Mishap& mishap : mishaps)
    if (mishap.name == setting("MISHAP")) return mishap;
  fail("INDIUM_SIM_MISHAP names no mishap");
}

}  // namespace indium::sim::amdgpu
