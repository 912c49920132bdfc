// A buffer, a level of a texture or a renderbuffer, and the copies to and from it. Texels are
// tightly packed. Failures throw core::Error.
#pragma once

#include <CL/cl_gl.h>

#include "frontend/gl/formats.hpp"
#include "nir-lite/abi/launch_block.hpp"

namespace indium::gl {

struct Functions;

struct Object {
  static Object of_buffer(const Functions& gl, cl_GLuint name);
  static Object of_texture(const Functions& gl, cl_GLenum target, cl_GLint level, cl_GLuint name);
  static Object of_renderbuffer(const Functions& gl, cl_GLuint name);

  // OpenGL ES reads only some formats, and tells which only when it is asked to.
  void check_readable(const Functions& gl) const;
  void read(const Functions& gl, void* bytes) const;
  void write(const Functions& gl, const void* bytes) const;

  cl_gl_object_type type = 0;
  cl_GLuint name = 0;
  cl_GLenum target = 0;
  cl_GLint level = 0;
  Format format = {};
  abi::Extent3 extent{};  // As OpenGL counts: the layers of a 1D array are its height.

  // Where the bytes of a buffer or of a buffer texture are.
  cl_GLuint buffer = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

}  // namespace indium::gl
