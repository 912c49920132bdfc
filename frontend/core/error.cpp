#include "frontend/core/error.hpp"

#include "util/debug.hpp"

namespace indium::core {
namespace {

cl_int report(const char* what, cl_int code, const char* reason) noexcept {
  try {
    util::debug(util::Debug::Errors, what, ": error ", code, ": ", reason);
  } catch (const std::bad_alloc&) {
    // The code still tells the caller.
  }
  return code;
}

}  // namespace

void fail(cl_int code, const char* reason) { throw Error(code, reason); }

cl_int error_code(pipe::Status status) {
  switch (status) {
    case pipe::Status::Ok: return CL_SUCCESS;
    case pipe::Status::OutOfMemory: return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case pipe::Status::DependencyFailed: return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    case pipe::Status::BadHandle: return CL_INVALID_PROPERTY;
    default: return CL_OUT_OF_RESOURCES;
  }
}

cl_int report_exception(const char* what) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(what, error.code(), error.what());
  } catch (const pipe::Error& error) {
    return report(what, error_code(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return report(what, CL_OUT_OF_HOST_MEMORY, "out of host memory");
  } catch (const std::length_error& error) {
    return report(what, CL_OUT_OF_HOST_MEMORY, error.what());
  } catch (const std::exception& error) {
    return report(what, CL_OUT_OF_RESOURCES, error.what());
  }
}

}  // namespace indium::core
