// A kernel computes a picture into a texture, and OpenGL draws that in a window.
//
//   cc gl_picture.c -o gl_picture -lOpenCL -lGL -lX11
//   ./gl_picture               shows it for three seconds
//   ./gl_picture shot.ppm      saves the window's pixels instead
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_gl.h>
#include <GL/glx.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 256 };

// Red grows to the right and green upwards, around a blue disc.
static const char* source =
    "kernel void paint(write_only image2d_t picture) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1)), away = at - 128;\n"
    "  bool in_disc = away.x * away.x + away.y * away.y < 64 * 64;\n"
    "  write_imagef(picture, at, (float4)(convert_float2(at) / 255, in_disc, 1));\n"
    "}\n";

static void require(int condition, const char* otherwise) {
  if (condition) return;
  fprintf(stderr, "gl_picture: %s\n", otherwise);
  exit(1);
}

static Window open_window(Display* display) {
  int wishes[] = {GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, None};
  XVisualInfo* visual = glXChooseVisual(display, DefaultScreen(display), wishes);
  require(visual != NULL, "the display has no OpenGL");
  const Window root = DefaultRootWindow(display);
  XSetWindowAttributes attributes = {
      .event_mask = ExposureMask,
      .colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
  const Window window =
      XCreateWindow(display, root, 0, 0, SIDE, SIDE, 0, visual->depth, InputOutput, visual->visual,
                    CWColormap | CWEventMask, &attributes);
  XMapWindow(display, window);
  XEvent exposure;
  XNextEvent(display, &exposure);
  glXMakeCurrent(display, window, glXCreateContext(display, visual, NULL, True));
  XFree(visual);
  return window;
}

static void paint(GLuint texture) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "there is no OpenCL platform");
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
  const cl_context_properties shared[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)platform,
                                          CL_GL_CONTEXT_KHR,
                                          (cl_context_properties)glXGetCurrentContext(),
                                          CL_GLX_DISPLAY_KHR,
                                          (cl_context_properties)glXGetCurrentDisplay(),
                                          0};
  cl_context context = clCreateContext(shared, 1, &device, NULL, NULL, NULL);
  require(context != NULL, "the device cannot share with OpenGL");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "paint", NULL);
  cl_mem picture =
      clCreateFromGLTexture(context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0, texture, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &picture);

  // Each API finishes with the texture before the other takes it.
  const size_t size[] = {SIDE, SIDE};
  glFinish();
  require(
      clEnqueueAcquireGLObjects(queue, 1, &picture, 0, NULL, NULL) == CL_SUCCESS &&
          clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL) == CL_SUCCESS &&
          clEnqueueReleaseGLObjects(queue, 1, &picture, 0, NULL, NULL) == CL_SUCCESS &&
          clFinish(queue) == CL_SUCCESS,
      "the kernel did not run");

  clReleaseMemObject(picture);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

static void draw(GLuint texture) {
  glBindTexture(GL_TEXTURE_2D, texture);
  glEnable(GL_TEXTURE_2D);
  glBegin(GL_TRIANGLE_STRIP);
  for (int corner = 0; corner < 4; ++corner) {
    glTexCoord2i(corner % 2, corner / 2);
    glVertex2i(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
  }
  glEnd();
}

static void save(const char* path) {
  static unsigned char pixels[SIDE][SIDE][3];
  glReadPixels(0, 0, SIDE, SIDE, GL_RGB, GL_UNSIGNED_BYTE, pixels);
  FILE* file = fopen(path, "wb");
  require(file != NULL, "cannot create the file");
  fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
  for (int row = SIDE - 1; row >= 0; --row) fwrite(pixels[row], sizeof pixels[row], 1, file);
  require(fclose(file) == 0, "cannot write the file");
}

int main(int count, char** words) {
  Display* display = XOpenDisplay(NULL);
  require(display != NULL, "cannot open the X display");
  const Window window = open_window(display);
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);

  paint(texture);
  draw(texture);
  if (count > 1) {
    save(words[1]);
  } else {
    glXSwapBuffers(display, window);
    sleep(3);
  }
  XCloseDisplay(display);
  return 0;
}
