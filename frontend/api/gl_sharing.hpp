#pragma once

#include <CL/cl_gl.h>

#include "frontend/api/entry.hpp"

namespace indium::api {

// Copies and checks the properties of a new context.
Properties checked_context_properties(const cl_context_properties* list);
// Null unless the properties name an OpenGL context.
std::shared_ptr<gl::Context> open_gl_context(const Properties& properties);

}  // namespace indium::api
