#pragma once

#include "pipe/batch.hpp"

namespace indium::common {

// Runs `step`, and keeps the first failure in `result`.
template <typename Step>
void attempt(pipe::BatchResult& result, const Step& step) {
  const auto fail = [&](pipe::Status status, const char* reason) {
    if (result.status != pipe::Status::Ok) return;
    result = {status};
    try {
      result.reason = reason;
    } catch (const std::bad_alloc&) {
      // The status will have to do.
    }
  };
  try {
    step();
  } catch (const pipe::Error& error) {
    fail(error.status(), error.what());
  } catch (const std::exception& error) {
    fail(pipe::Status::OutOfResources, error.what());
  }
}

}  // namespace indium::common
