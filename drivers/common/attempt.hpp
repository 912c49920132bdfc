#pragma once

#include "pipe/batch.hpp"

namespace indium::common {

// Runs `step`, and keeps the first failure in `result`.
template <typename Step>
void attempt(pipe::BatchResult& result, const Step& step) {
  const auto fail = [&](pipe::Status status, const char* reason) {
    if (result.status == pipe::Status::Ok) result = {status, reason};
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
