#include "frontend/gl/object.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "frontend/core/image_format.hpp"
#include "frontend/gl/functions.hpp"

namespace indium::gl {
namespace {

using core::require;

bool is_cube_face(GLenum target) {
  return target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
}

cl_gl_object_type checked_type(GLenum target) {
  switch (is_cube_face(target) ? GL_TEXTURE_2D : target) {
    case GL_TEXTURE_1D: return CL_GL_OBJECT_TEXTURE1D;
    case GL_TEXTURE_1D_ARRAY: return CL_GL_OBJECT_TEXTURE1D_ARRAY;
    case GL_TEXTURE_BUFFER: return CL_GL_OBJECT_TEXTURE_BUFFER;
    case GL_TEXTURE_2D:
    case GL_TEXTURE_RECTANGLE: return CL_GL_OBJECT_TEXTURE2D;
    case GL_TEXTURE_2D_ARRAY: return CL_GL_OBJECT_TEXTURE2D_ARRAY;
    case GL_TEXTURE_3D: return CL_GL_OBJECT_TEXTURE3D;
    default: core::fail(CL_INVALID_VALUE, "textures of this target cannot be shared");
  }
}

uint64_t texel_size(const Format& format) {
  return core::texel_size(core::checked_format(format.opencl));
}

// A binding would keep an object alive after the application has deleted it.
class Binding {
 public:
  using Bind = void (*)(GLenum, GLuint);

  Binding(const Functions& gl, Bind bind, GLenum target, GLuint name)
      : bind_(bind), target_(target) {
    bind(target, name);
    require(gl.glGetError() == GL_NO_ERROR, CL_INVALID_GL_OBJECT,
            "OpenGL has no object of this name and target");
  }
  ~Binding() { bind_(target_, 0); }
  Binding(const Binding&) = delete;

 private:
  Bind bind_;
  GLenum target_;
};

Binding bind_buffer(const Functions& gl, GLuint name) {
  require(gl.glIsBuffer(name), CL_INVALID_GL_OBJECT, "OpenGL has no buffer of this name");
  return {gl, gl.glBindBuffer, GL_COPY_READ_BUFFER, name};
}

Binding bind_texture(const Functions& gl, GLenum target, GLuint name) {
  require(gl.glIsTexture(name), CL_INVALID_GL_OBJECT, "OpenGL has no texture of this name");
  return {gl, gl.glBindTexture, is_cube_face(target) ? GL_TEXTURE_CUBE_MAP : target, name};
}

// An object of our own, which lasts for one copy.
class Temporary {
 public:
  Temporary(void (*generate)(GLsizei, GLuint*), void (*destroy)(GLsizei, const GLuint*))
      : destroy_(destroy) {
    generate(1, &name);
  }
  ~Temporary() { destroy_(1, &name); }
  Temporary(const Temporary&) = delete;

  GLuint name = 0;

 private:
  void (*destroy_)(GLsizei, const GLuint*);
};

struct Framebuffer : Temporary {
  Framebuffer(const Functions& gl, GLenum target)
      : Temporary(gl.glGenFramebuffers, gl.glDeleteFramebuffers) {
    gl.glBindFramebuffer(target, name);
  }
};

// The application may have given it another shape since, and OpenGL would then write past our
// memory.
void check_unchanged(const Functions& gl, const Object& object) {
  const Object now = object.type == CL_GL_OBJECT_RENDERBUFFER
                         ? Object::of_renderbuffer(gl, object.name)
                         : Object::of_texture(gl, object.target, object.level, object.name);
  require(now.extent == object.extent && now.format.internal == object.format.internal,
          CL_INVALID_GL_OBJECT, "the OpenGL object has changed its size or format");
}

// OpenGL ES has no other way to read a texture.
void read_as_framebuffer(const Functions& gl, const Object& object, std::byte* bytes) {
  constexpr GLenum from = GL_READ_FRAMEBUFFER;
  const Framebuffer framebuffer(gl, from);
  const auto [width, height, layers] = object.extent;
  for (GLint layer = 0; std::cmp_less(layer, layers); ++layer) {
    if (object.type == CL_GL_OBJECT_RENDERBUFFER)
      gl.glFramebufferRenderbuffer(from, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, object.name);
    else if (object.type == CL_GL_OBJECT_TEXTURE2D)
      gl.glFramebufferTexture2D(from, GL_COLOR_ATTACHMENT0, object.target, object.name,
                                object.level);
    else
      gl.glFramebufferTextureLayer(from, GL_COLOR_ATTACHMENT0, object.name, object.level, layer);
    gl.glReadPixels(0, 0, static_cast<GLsizei>(width), static_cast<GLsizei>(height),
                    object.format.components, object.format.type,
                    bytes + layer * width * height * texel_size(object.format));
  }
}

// A renderbuffer can only be drawn to.
void write_renderbuffer(const Functions& gl, const Object& object, const void* bytes) {
  const auto width = static_cast<GLsizei>(object.extent[0]);
  const auto height = static_cast<GLsizei>(object.extent[1]);
  const Temporary texture(gl.glGenTextures, gl.glDeleteTextures);
  gl.glBindTexture(GL_TEXTURE_2D, texture.name);
  gl.glTexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(object.format.internal), width, height, 0,
                  object.format.components, object.format.type, bytes);
  const Framebuffer from(gl, GL_READ_FRAMEBUFFER), to(gl, GL_DRAW_FRAMEBUFFER);
  gl.glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture.name,
                            0);
  gl.glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                               object.name);
  gl.glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

void write_texture(const Functions& gl, const Object& object, const void* bytes) {
  const Binding bound = bind_texture(gl, object.target, object.name);
  const auto side = [&](size_t axis) { return static_cast<GLsizei>(object.extent[axis]); };
  const auto [internal, components, type, opencl] = object.format;
  if (object.type == CL_GL_OBJECT_TEXTURE1D)
    gl.glTexSubImage1D(object.target, object.level, 0, side(0), components, type, bytes);
  else if (object.type == CL_GL_OBJECT_TEXTURE2D || object.type == CL_GL_OBJECT_TEXTURE1D_ARRAY)
    gl.glTexSubImage2D(object.target, object.level, 0, 0, side(0), side(1), components, type,
                       bytes);
  else
    gl.glTexSubImage3D(object.target, object.level, 0, 0, 0, side(0), side(1), side(2), components,
                       type, bytes);
}

bool is_immutable_without_updates(const Functions& gl) {
  GLint64 flags = GL_DYNAMIC_STORAGE_BIT;
  gl.glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_STORAGE_FLAGS, &flags);
  gl.glGetError();  // It is too old for immutable buffers.
  return (flags & GL_DYNAMIC_STORAGE_BIT) == 0;
}

// Any buffer can be copied to and from, however the application has limited the host's access.
void copy_buffer(const Functions& gl, const Object& object, void* read, const void* written) {
  const auto offset = static_cast<GLintptr>(object.offset);
  const auto size = static_cast<GLsizeiptr>(object.size);
  const Binding bound = bind_buffer(gl, object.buffer);
  if (read && !gl.context.is_embedded())
    return gl.glGetBufferSubData(GL_COPY_READ_BUFFER, offset, size, read);
  if (written && !is_immutable_without_updates(gl))
    return gl.glBufferSubData(GL_COPY_READ_BUFFER, offset, size, written);

  const Temporary staging(gl.glGenBuffers, gl.glDeleteBuffers);
  gl.glBindBuffer(GL_COPY_WRITE_BUFFER, staging.name);
  gl.glBufferData(GL_COPY_WRITE_BUFFER, size, written, read ? GL_STREAM_READ : GL_STREAM_COPY);
  if (written)
    return gl.glCopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_READ_BUFFER, 0, offset, size);
  gl.glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, 0, size);
  if (const void* view = gl.glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT))
    std::memcpy(read, view, size);
}

}  // namespace

Object Object::of_buffer(const Functions& gl, cl_GLuint name) {
  const Binding bound = bind_buffer(gl, name);
  GLint64 size = 0;
  gl.glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
  require(size > 0, CL_INVALID_GL_OBJECT, "the buffer has no storage");
  return {.type = CL_GL_OBJECT_BUFFER,
          .name = name,
          .buffer = name,
          .size = static_cast<uint64_t>(size)};
}

Object Object::of_texture(const Functions& gl, cl_GLenum target, cl_GLint level, cl_GLuint name) {
  Object object{.type = checked_type(target), .name = name, .target = target, .level = level};
  const Binding bound = bind_texture(gl, target, name);
  const auto query = [&](GLenum parameter) {
    GLint value = 0;
    gl.glGetTexLevelParameteriv(target, level, parameter, &value);
    return static_cast<GLuint>(value);
  };
  object.extent = {query(GL_TEXTURE_WIDTH), query(GL_TEXTURE_HEIGHT), query(GL_TEXTURE_DEPTH)};
  require(gl.glGetError() == GL_NO_ERROR && (level == 0 || object.extent[0] != 0),
          CL_INVALID_MIP_LEVEL, "the texture has no such level");
  require(std::ranges::min(object.extent) != 0, CL_INVALID_GL_OBJECT, "the texture has no storage");
  object.format = find_format(query(GL_TEXTURE_INTERNAL_FORMAT));
  if (target != GL_TEXTURE_BUFFER) return object;
  object.buffer = query(GL_TEXTURE_BUFFER_DATA_STORE_BINDING);
  object.offset = query(GL_TEXTURE_BUFFER_OFFSET);
  gl.glGetError();  // It is too old for offsets.
  object.size = object.extent[0] * texel_size(object.format);
  return object;
}

Object Object::of_renderbuffer(const Functions& gl, cl_GLuint name) {
  require(gl.glIsRenderbuffer(name), CL_INVALID_GL_OBJECT,
          "OpenGL has no renderbuffer of this name");
  const Binding bound(gl, gl.glBindRenderbuffer, GL_RENDERBUFFER, name);
  const auto query = [&](GLenum parameter) {
    GLint value = 0;
    gl.glGetRenderbufferParameteriv(GL_RENDERBUFFER, parameter, &value);
    return static_cast<GLuint>(value);
  };
  const abi::Extent3 extent{query(GL_RENDERBUFFER_WIDTH), query(GL_RENDERBUFFER_HEIGHT), 1};
  require(std::ranges::min(extent) != 0, CL_INVALID_GL_OBJECT, "the renderbuffer has no storage");
  require(query(GL_RENDERBUFFER_SAMPLES) == 0, CL_INVALID_OPERATION,
          "a multisampled renderbuffer cannot be shared");
  return {.type = CL_GL_OBJECT_RENDERBUFFER,
          .name = name,
          .format = find_format(query(GL_RENDERBUFFER_INTERNAL_FORMAT)),
          .extent = extent};
}

void Object::check_readable(const Functions& gl) const {
  if (buffer != 0 || !gl.context.is_embedded()) return;
  Object corner = *this;
  corner.extent = {1, 1, 1};
  std::byte texel[4 * sizeof(float)];
  read_as_framebuffer(gl, corner, texel);
  require(gl.glGetError() == GL_NO_ERROR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "this OpenGL ES cannot read a texture of this format");
}

void Object::read(const Functions& gl, void* bytes) const {
  if (buffer != 0) return copy_buffer(gl, *this, bytes, nullptr);
  check_unchanged(gl, *this);
  if (type == CL_GL_OBJECT_RENDERBUFFER || gl.context.is_embedded())
    return read_as_framebuffer(gl, *this, static_cast<std::byte*>(bytes));
  const Binding bound = bind_texture(gl, target, name);
  gl.glGetTexImage(target, level, format.components, format.type, bytes);
}

void Object::write(const Functions& gl, const void* bytes) const {
  if (buffer != 0) return copy_buffer(gl, *this, nullptr, bytes);
  check_unchanged(gl, *this);
  if (type == CL_GL_OBJECT_RENDERBUFFER) return write_renderbuffer(gl, *this, bytes);
  write_texture(gl, *this, bytes);
}

}  // namespace indium::gl
