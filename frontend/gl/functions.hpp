// The functions of OpenGL that sharing uses.
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include "frontend/gl/window_system.hpp"

namespace indium::gl {

struct Functions {
  const NativeContext& context;

#define FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(context.find_function(#name))
  FUNCTION(glBindBuffer);
  FUNCTION(glBindFramebuffer);
  FUNCTION(glBindRenderbuffer);
  FUNCTION(glBindTexture);
  FUNCTION(glBlitFramebuffer);
  FUNCTION(glBufferData);
  FUNCTION(glBufferSubData);
  FUNCTION(glClampColor);
  FUNCTION(glCopyBufferSubData);
  FUNCTION(glDeleteBuffers);
  FUNCTION(glDeleteFramebuffers);
  FUNCTION(glDeleteTextures);
  FUNCTION(glFinish);
  FUNCTION(glFramebufferRenderbuffer);
  FUNCTION(glFramebufferTexture2D);
  FUNCTION(glFramebufferTextureLayer);
  FUNCTION(glGenBuffers);
  FUNCTION(glGenFramebuffers);
  FUNCTION(glGenTextures);
  FUNCTION(glGetBufferParameteri64v);
  FUNCTION(glGetBufferSubData);
  FUNCTION(glGetError);
  FUNCTION(glGetRenderbufferParameteriv);
  FUNCTION(glGetTexImage);
  FUNCTION(glGetTexLevelParameteriv);
  FUNCTION(glIsBuffer);
  FUNCTION(glIsRenderbuffer);
  FUNCTION(glIsTexture);
  FUNCTION(glMapBufferRange);
  FUNCTION(glPixelStorei);
  FUNCTION(glReadPixels);
  FUNCTION(glTexImage2D);
  FUNCTION(glTexSubImage1D);
  FUNCTION(glTexSubImage2D);
  FUNCTION(glTexSubImage3D);
#undef FUNCTION
};

}  // namespace indium::gl
