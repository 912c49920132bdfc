#pragma once

#include "pipe/batch.hpp"

namespace indium::common {

// Runs `step`, and gives `fail` the status and the reason if it throws.
template <typename Step, typename Fail>
void attempt(const Step& step, const Fail& fail) {
  try {
    step();
  } catch (const pipe::Error& error) {
    fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    fail(pipe::Status::OutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    fail(pipe::Status::OutOfResources, error.what());
  }
}

// Keeps the first failure.
inline void note_failure(pipe::BatchResult& result, pipe::Status status, const char* reason) {
  if (result.status != pipe::Status::Ok) return;
  result.status = status;
  try {
    result.reason = reason;
  } catch (const std::bad_alloc&) {
    // The status will have to do.
  }
}

}  // namespace indium::common
