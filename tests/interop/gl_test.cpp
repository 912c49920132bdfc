// Sharing with OpenGL and OpenGL ES through EGL, with no display. examples_test.py covers GLX.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

class Sharing {
 public:
  explicit Sharing(EGLenum api) {
    REQUIRE(eglInitialize(display_, nullptr, nullptr));
    eglBindAPI(api);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE};
    opengl_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    REQUIRE(eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, opengl_));
    cl_device_id only = device();
    context = create(clCreateContext, naming(opengl_).data(), 1, &only, nullptr, nullptr);
    queue = create(clCreateCommandQueue, context, only, 0);
  }
  ~Sharing() {
    eglDestroyContext(display_, opengl_);
    eglReleaseThread();
  }
  Sharing(const Sharing&) = delete;

  std::array<cl_context_properties, 7> naming(EGLContext opengl) const {
    const auto word = [](auto pointer) { return reinterpret_cast<cl_context_properties>(pointer); };
    return {CL_CONTEXT_PLATFORM,
            word(platform()),
            CL_EGL_DISPLAY_KHR,
            word(display_),
            CL_GL_CONTEXT_KHR,
            word(opengl),
            0};
  }

  // Returns the status of the acquire, or else of the release.
  cl_int while_acquired(cl_mem object, const std::function<void()>& work) const {
    Owned<cl_event> acquired;
    check(clEnqueueAcquireGLObjects(queue, 1, &object, 0, nullptr, acquired.address()));
    if (clWaitForEvents(1, acquired.address()) != CL_SUCCESS) return status(acquired);
    work();
    check(clEnqueueReleaseGLObjects(queue, 1, &object, NO_EVENTS));
    return clFinish(queue);
  }

  void run(const std::string& source, cl_mem object, size_t items) const {
    const Owned<cl_program> program = unbuilt_program(source, context);
    check(clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr));
    const Owned<cl_kernel> kernel = create(clCreateKernel, program, "run");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &object));
    check(while_acquired(object, [&] { check(launch(queue, kernel, items)); }));
  }

  Owned<cl_context> context;
  Owned<cl_command_queue> queue;

 private:
  EGLDisplay display_ = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  EGLContext opengl_;
};

GLuint bound(void (*generate)(GLsizei, GLuint*), void (*bind)(GLenum, GLuint), GLenum target) {
  GLuint name = 0;
  generate(1, &name);
  bind(target, name);
  return name;
}

Ints pixels(GLsizei width, GLsizei height) {
  Ints values(size_t{4} * width * height);
  glReadPixels(0, 0, width, height, GL_RGBA_INTEGER, GL_INT, values.data());
  return values;
}

TEST_CASE("a kernel changes a buffer of OpenGL's") {
  const EGLenum api = GENERATE(EGL_OPENGL_API, EGL_OPENGL_ES_API);
  const Sharing sharing(api);
  const GLuint name = bound(glGenBuffers, glBindBuffer, GL_ARRAY_BUFFER);
  if (api == EGL_OPENGL_API)
    glBufferStorage(GL_ARRAY_BUFFER, 400, counting(100).data(), GL_MAP_READ_BIT);
  else
    glBufferData(GL_ARRAY_BUFFER, 400, counting(100).data(), GL_STATIC_DRAW);
  const Owned<cl_mem> buffer =
      create(clCreateFromGLBuffer, sharing.context, CL_MEM_READ_WRITE, name);
  sharing.run("kernel void run(global int* p) { p[get_global_id(0)] += 5; }", buffer, 100);
  const auto* view = static_cast<int*>(glMapBufferRange(GL_ARRAY_BUFFER, 0, 400, GL_MAP_READ_BIT));
  CHECK(Ints(view, view + 100) == counting(100, 5));
}

TEST_CASE("a kernel changes one texel of a level of an array texture, and the rest stay") {
  const Sharing sharing(GENERATE(EGL_OPENGL_API, EGL_OPENGL_ES_API));
  const GLuint name = bound(glGenTextures, glBindTexture, GL_TEXTURE_2D_ARRAY);
  glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA32I, 6, 2, 2);
  glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 1, 0, 0, 0, 3, 1, 2, GL_RGBA_INTEGER, GL_INT,
                  counting(24).data());
  const Owned<cl_mem> image = create(clCreateFromGLTexture, sharing.context, CL_MEM_READ_WRITE,
                                     GL_TEXTURE_2D_ARRAY, 1, name);
  sharing.run(R"(kernel void run(read_write image2d_array_t image) {
    write_imagei(image, (int4)(2, 0, 1, 0), read_imagei(image, (int4)(1, 0, 0, 0)));
  })",
              image, 1);
  bound(glGenFramebuffers, glBindFramebuffer, GL_FRAMEBUFFER);
  glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 1, 1);
  CHECK(pixels(3, 1) == Ints{12, 13, 14, 15, 16, 17, 18, 19, 4, 5, 6, 7});
  CHECK(info<cl_GLint>(clGetGLTextureInfo, image, CL_GL_MIPMAP_LEVEL) == 1);
}

TEST_CASE("a kernel changes a renderbuffer") {
  const Sharing sharing(GENERATE(EGL_OPENGL_API, EGL_OPENGL_ES_API));
  const GLuint name = bound(glGenRenderbuffers, glBindRenderbuffer, GL_RENDERBUFFER);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA32I, 1, 2);
  bound(glGenFramebuffers, glBindFramebuffer, GL_FRAMEBUFFER);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  glClearBufferiv(GL_COLOR, 0, counting(4).data());
  sharing.run(R"(kernel void run(read_write image2d_t image) {
    write_imagei(image, (int2)(0, 1), read_imagei(image, (int2)0) + 4);
  })",
              create(clCreateFromGLRenderbuffer, sharing.context, CL_MEM_READ_WRITE, name), 1);
  CHECK(pixels(1, 2) == counting(8));
}

TEST_CASE("what cannot be shared gets its error") {
  const Sharing sharing(EGL_OPENGL_API);
  const GLuint name = bound(glGenTextures, glBindTexture, GL_TEXTURE_2D);
  const auto texture_error = [&](GLenum target, GLint level) {
    return creation_error(clCreateFromGLTexture, sharing.context, CL_MEM_READ_ONLY, target, level,
                          name);
  };
  CHECK(texture_error(GL_TEXTURE_2D, 0) == CL_INVALID_GL_OBJECT);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 4, 4, 0, GL_RGB, GL_UNSIGNED_BYTE, nullptr);
  CHECK(texture_error(GL_TEXTURE_2D, 0) == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  CHECK(texture_error(GL_TEXTURE_2D, 1) == CL_INVALID_MIP_LEVEL);
  CHECK(texture_error(GL_TEXTURE_3D, 0) == CL_INVALID_GL_OBJECT);
  CHECK(texture_error(GL_ARRAY_BUFFER, 0) == CL_INVALID_VALUE);
  CHECK(creation_error(clCreateFromGLBuffer, sharing.context, 0, 77) == CL_INVALID_GL_OBJECT);
  CHECK(creation_error(clCreateFromGLBuffer, context(), 0, 77) == CL_INVALID_CONTEXT);
  cl_device_id only = device();
  CHECK(creation_error(clCreateContext, sharing.naming(&only).data(), 1, &only, nullptr, nullptr) ==
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

TEST_CASE("a texture of OpenGL ES is either refused or can be acquired") {
  const Sharing sharing(EGL_OPENGL_ES_API);
  const GLuint name = bound(glGenTextures, glBindTexture, GL_TEXTURE_2D);
  glTexStorage2D(GL_TEXTURE_2D, 1, GENERATE(GL_RG8_SNORM, GL_RGBA8, GL_R32F), 4, 4);
  cl_int code = CL_SUCCESS;
  const Owned<cl_mem> image(
      clCreateFromGLTexture(sharing.context, 0, GL_TEXTURE_2D, 0, name, &code));
  CHECK((code == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR ||
         sharing.while_acquired(image, [] {}) == CL_SUCCESS));
}

TEST_CASE("a texture that has grown is not copied over the end of its image") {
  const Sharing sharing(EGL_OPENGL_API);
  const GLuint name = bound(glGenTextures, glBindTexture, GL_TEXTURE_2D);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  const Owned<cl_mem> image =
      create(clCreateFromGLTexture, sharing.context, 0, GL_TEXTURE_2D, 0, name);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 999, 999, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  CHECK(sharing.while_acquired(image, [] {}) == CL_INVALID_GL_OBJECT);
}

}  // namespace
}  // namespace indium::test
