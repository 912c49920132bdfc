// cl_khr_gl_sharing. A shared object has memory of its own, which an acquire copies from OpenGL and
// a release copies back.
#include "frontend/api/gl_sharing.hpp"

#include <algorithm>

#include "frontend/api/enqueue.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/gl/context.hpp"
#include "frontend/gl/object.hpp"

namespace indium::api {
namespace {

const gl::Context& gl_context_of(const Context& context) {
  require(context.gl(), CL_INVALID_CONTEXT, "the context was not made from an OpenGL one");
  return *context.gl();
}

cl_image_desc image_desc_of(const gl::Object& object) {
  const auto [width, height, depth] = object.extent;
  switch (object.type) {
    case CL_GL_OBJECT_TEXTURE1D: return {CL_MEM_OBJECT_IMAGE1D, width};
    case CL_GL_OBJECT_TEXTURE_BUFFER: return {CL_MEM_OBJECT_IMAGE1D_BUFFER, width};
    case CL_GL_OBJECT_TEXTURE1D_ARRAY: return {CL_MEM_OBJECT_IMAGE1D_ARRAY, width, 1, 1, height};
    case CL_GL_OBJECT_TEXTURE2D_ARRAY:
      return {CL_MEM_OBJECT_IMAGE2D_ARRAY, width, height, 1, depth};
    case CL_GL_OBJECT_TEXTURE3D: return {CL_MEM_OBJECT_IMAGE3D, width, height, depth};
    default: return {CL_MEM_OBJECT_IMAGE2D, width, height};
  }
}

cl_mem share_object(const char* name, cl_context handle, cl_mem_flags flags, cl_int* errcode,
                    const std::function<gl::Object(const gl::Functions&)>& describe) {
  return guard(name, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    const gl::Context& opengl = gl_context_of(context);
    require((checked_flags(flags) & ~kernel_access_flags) == 0, CL_INVALID_VALUE,
            "a shared object takes only the flags for kernels' access");
    const auto object = std::make_shared<gl::Object>();
    opengl.finish_callers_commands();
    opengl.run([&](const gl::Functions& gl) {
      *object = describe(gl);
      object->check_readable(gl);
    });

    Memory::Desc desc{.flags = flags, .size = object->size, .gl_object = object};
    if (object->type != CL_GL_OBJECT_BUFFER) {
      const cl_image_desc image = image_desc_of(*object);
      desc.image = checked_layout(context, &object->format.opencl, &image);
      desc.size = desc.image.byte_size();
    }
    require(desc.size <= context.max_allocation(), CL_OUT_OF_RESOURCES,
            "the object is above CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    return hand_out(make_memory(context, std::move(desc), nullptr, {}));
  });
}

Command copy_objects(cl_command_type type, Queue& queue, cl_uint count, const cl_mem* handles) {
  const gl::Context& opengl = gl_context_of(queue.context());
  const bool acquires = type == CL_COMMAND_ACQUIRE_GL_OBJECTS;
  Command command(type);
  std::vector<std::shared_ptr<Memory>> objects;
  for (cl_mem handle : checked_list(handles, count)) {
    Memory& memory = unwrap_in<Memory>(queue.context(), handle);
    require(memory.gl_object(), CL_INVALID_GL_OBJECT, "an object is not shared with OpenGL");
    command.use_on_host(memory.whole(), acquires ? Access::Overwrite : Access::Read);
    objects.push_back(share(memory));
  }
  if (objects.empty()) return command;
  // The application should have done this, but other implementations let it forget.
  if (acquires) opengl.finish_callers_commands();
  command.epilogue = [&opengl, objects = std::move(objects), acquires] {
    opengl.run([&](const gl::Functions& gl) {
      for (const std::shared_ptr<Memory>& memory : objects) {
        const bool has_changed = memory->whole().storage->take_change();
        if (acquires)
          memory->gl_object()->read(gl, memory->host_memory());
        else if (has_changed)
          memory->gl_object()->write(gl, memory->host_memory());
      }
    });
  };
  return command;
}

const gl::Object& unwrap_gl_object(cl_mem handle) {
  const gl::Object* object = unwrap<Memory>(handle).gl_object();
  require(object, CL_INVALID_GL_OBJECT, "the object is not shared with OpenGL");
  return *object;
}

void texture_info(const gl::Object& object, cl_gl_texture_info name, const Reply& reply) {
  require(object.target != 0, CL_INVALID_GL_OBJECT, "the object is no texture");
  switch (name) {
    case CL_GL_TEXTURE_TARGET: return reply.value<cl_GLenum>(object.target);
    case CL_GL_MIPMAP_LEVEL: return reply.value<cl_GLint>(object.level);
    default: Reply::unknown(name);
  }
}

// Copies reach every device, so the choice falls on the first GPU.
void devices_info(cl_gl_context_info name, const Reply& reply) {
  const Devices devices = Platform::get().devices(CL_DEVICE_TYPE_ALL);
  const auto gpu = std::ranges::find(devices, CL_DEVICE_TYPE_GPU, &Device::type);
  switch (name) {
    case CL_DEVICES_FOR_GL_CONTEXT_KHR: return reply.handles(devices);
    case CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR:
      return reply.handles({gpu != devices.end() ? *gpu : devices.front()});
    default: Reply::unknown(name);
  }
}

}  // namespace

std::shared_ptr<gl::Context> open_gl_context(const Properties& properties) {
  const auto pointer = [&](cl_properties name) {
    return reinterpret_cast<void*>(find_property(properties, name).value_or(0));
  };
  const gl::ShareGroup group{pointer(CL_GL_CONTEXT_KHR), pointer(CL_EGL_DISPLAY_KHR),
                             pointer(CL_GLX_DISPLAY_KHR)};
  require(!pointer(CL_WGL_HDC_KHR) && !pointer(CL_CGL_SHAREGROUP_KHR) &&
              !(group.egl_display && group.glx_display),
          CL_INVALID_OPERATION, "expected either an EGL or a GLX display");
  if (!group.context && !group.egl_display && !group.glx_display) return nullptr;
  require(group.context && (group.egl_display || group.glx_display),
          CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the OpenGL context or its display is missing");
  return std::make_shared<gl::Context>(group);
}

extern "C" {

cl_int clGetGLContextInfoKHR(const cl_context_properties* list, cl_gl_context_info name,
                             size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] {
    require(open_gl_context(checked_context_properties(list)) != nullptr,
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "no OpenGL context is given");
    devices_info(name, {capacity, value, size});
  });
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                            cl_int* errcode) {
  return share_object(__func__, context, flags, errcode,
                      [&](const gl::Functions& gl) { return gl::Object::of_buffer(gl, buffer); });
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint texture, cl_int* errcode) {
  return share_object(__func__, context, flags, errcode, [&](const gl::Functions& gl) {
    return gl::Object::of_texture(gl, target, level, texture);
  });
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int* errcode) {
  return share_object(__func__, context, flags, errcode, [&](const gl::Functions& gl) {
    return gl::Object::of_renderbuffer(gl, renderbuffer);
  });
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type* type, cl_GLuint* name) {
  return guard(__func__, [&] {
    const gl::Object& object = unwrap_gl_object(memory);
    if (type) *type = object.type;
    if (name) *name = object.name;
  });
}

cl_int clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info name, size_t capacity, void* value,
                          size_t* size) {
  return guard(__func__, [&] {
    const gl::Object& object = unwrap_gl_object(memory);
    require(value || size, CL_INVALID_VALUE, "there is no room for a result");
    texture_info(object, name, {capacity, value, size});
  });
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& on) {
    return copy_objects(CL_COMMAND_ACQUIRE_GL_OBJECTS, on, count, objects);
  });
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& on) {
    return copy_objects(CL_COMMAND_RELEASE_GL_OBJECTS, on, count, objects);
  });
}

}  // extern "C"
}  // namespace indium::api
