// The formats that OpenGL and OpenCL have in common.
#pragma once

#include "frontend/opencl.hpp"

namespace indium::gl {

struct Format {
  cl_GLenum internal = 0;
  // With these two, OpenGL reads and writes texels as OpenCL stores them.
  cl_GLenum components = 0;
  cl_GLenum type = 0;
  cl_image_format opencl{};
};

// Throws core::Error if OpenCL has no such format.
Format find_format(cl_GLenum internal);

}  // namespace indium::gl
