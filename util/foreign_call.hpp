#pragma once

#include <array>

#include "util/file.hpp"
#include "util/float_mode.hpp"
#include "util/thread.hpp"

namespace indium::util {

// Shields the host process while another project's library sets something up. Its threads take no
// signal, its descriptors replace no closed standard stream, and its arithmetic neither traps nor
// leaves flags. It costs some system calls.
class ForeignCall {
 public:
  ForeignCall();

 private:
  SignalsBlocked signals_;
  DefaultFloatMode float_mode_;
  std::array<File, 3> stand_ins_;  // For the standard streams that are closed.
};

}  // namespace indium::util
