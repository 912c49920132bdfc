#include "util/foreign_call.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace indium::util {

ForeignCall::ForeignCall() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    // A new descriptor gets the lowest free number.
    if (fcntl(stream, F_GETFD) == -1) stand_ins_[stream] = File(open("/", O_PATH | O_CLOEXEC));
  }
}

}  // namespace indium::util
