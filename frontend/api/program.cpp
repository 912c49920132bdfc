// Creating, building and querying programs.
#include <algorithm>
#include <cstring>

#include "frontend/api/entry.hpp"
#include "frontend/core/kernel.hpp"

namespace indium::api {
namespace {

using BuildCallback = void (*)(cl_program, void*);

// All of `known` when the list is empty.
Devices checked_devices(const Devices& known, cl_uint count, const cl_device_id* handles) {
  Devices devices;
  for (cl_device_id handle : checked_list(handles, count)) {
    const std::shared_ptr<Device> device = share(unwrap<Device>(handle));
    require(index_of_nearest(known, *device) >= 0, CL_INVALID_DEVICE,
            "a device is not one of the program's or the context's");
    devices.push_back(device);
  }
  return count == 0 ? known : devices;
}

std::string join_source(cl_uint count, const char** strings, const size_t* lengths) {
  require(strings && count != 0, CL_INVALID_VALUE, "no source is given");
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    require(strings[i], CL_INVALID_VALUE, "a source string is null");
    // A length often counts the terminator, which must not end up between two strings.
    const bool counted = lengths && lengths[i] != 0;
    std::string_view part(strings[i], counted ? lengths[i] : std::strlen(strings[i]));
    while (part.ends_with('\0')) part.remove_suffix(1);
    source += part;
  }
  return source;
}

// Fills in every status before it throws for any.
std::vector<compiler::ProgramBinary> read_binaries(size_t count, const size_t* lengths,
                                                   const unsigned char** data, cl_int* statuses) {
  require(lengths && data, CL_INVALID_VALUE, "the lengths or the binaries are null");
  std::vector<compiler::ProgramBinary> binaries;
  std::optional<Error> failure;
  for (size_t i = 0; i < count; ++i) {
    cl_int status = CL_INVALID_VALUE;
    compiler::Result<compiler::ProgramBinary> read{.log = "a binary is null or empty"};
    if (data[i] && lengths[i] != 0) {
      read = compiler::read_binary(bytes_at(data[i], lengths[i]));
      status = read.ok ? CL_SUCCESS : CL_INVALID_BINARY;
    }
    if (statuses) statuses[i] = status;
    if (!read.ok && !failure) failure.emplace(status, read.log);
    binaries.push_back(std::move(read.value));
  }
  if (failure) throw Error(*failure);
  return binaries;
}

std::vector<compiler::Header> checked_headers(const Context& context, cl_uint count,
                                              const cl_program* programs, const char** names) {
  checked_list(programs, count);
  std::vector<compiler::Header> headers;
  for (const char* name : checked_list(names, count)) {
    require(name, CL_INVALID_VALUE, "a header's name is null");
    headers.push_back({name, unwrap_in<Program>(context, *programs++).source()});
  }
  return headers;
}

util::Bytes binary_bytes(const Build& build) {
  return build.binary ? compiler::write_binary(*build.binary) : util::Bytes();
}

std::vector<size_t> binary_sizes(const Program& program) {
  std::vector<size_t> sizes;
  for (const std::shared_ptr<const Build>& build : program.builds())
    sizes.push_back(binary_bytes(*build).size());
  return sizes;
}

void write_binaries(const Program& program, const Reply& reply) {
  const Builds builds = program.builds();
  auto* const* out = static_cast<std::byte**>(reply.reserve(builds.size() * sizeof(std::byte*)));
  for (size_t i = 0; out && i < builds.size(); ++i)
    if (out[i]) std::ranges::copy(binary_bytes(*builds[i]), out[i]);
}

std::string kernel_names(const Executable& executable) {
  std::string names;
  for (const abi::KernelInfo& kernel : executable.kernels())
    names.append(names.empty() ? "" : ";").append(kernel.name);
  return names;
}

void program_info(const Program& program, cl_program_info name, const Reply& reply) {
  if (name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES ||
      name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)
    program.await_background_work();
  const Builds builds = program.builds();
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return reply.value<cl_uint>(program.reference_count());
    case CL_PROGRAM_CONTEXT: return reply.value<cl_context>(program.context().handle());
    case CL_PROGRAM_NUM_DEVICES: return reply.value<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES: return reply.handles(program.devices());
    case CL_PROGRAM_SOURCE: return reply.text(program.source());
    case CL_PROGRAM_IL: return reply.bytes(program.il());
    case CL_PROGRAM_BINARY_SIZES: return reply.list(binary_sizes(program));
    case CL_PROGRAM_BINARIES: return write_binaries(program, reply);
    case CL_PROGRAM_NUM_KERNELS:
      return reply.value<size_t>(first_executable(builds).kernels().size());
    case CL_PROGRAM_KERNEL_NAMES: return reply.text(kernel_names(first_executable(builds)));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: {
      const Executable& executable = first_executable(builds);
      return reply.value<cl_bool>(executable.kernels().size() != executable.info().kernels.size());
    }
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      first_executable(builds);
      return reply.value<cl_bool>(CL_FALSE);
    default: Reply::unknown(name);
  }
}

cl_program_binary_type binary_type(const Build& build) {
  if (!build.binary) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (build.binary->kind) {
    case compiler::BinaryKind::Object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case compiler::BinaryKind::Library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

void build_info(const Build& build, cl_program_build_info name, const Reply& reply) {
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return reply.value<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return reply.text(build.options);
    case CL_PROGRAM_BUILD_LOG:
      return reply.text(build.log + (build.executable ? build.executable->late_log() : ""));
    case CL_PROGRAM_BINARY_TYPE: return reply.value<cl_program_binary_type>(binary_type(build));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return reply.value<size_t>(build.executable ? build.executable->info().globals.size : 0);
    default: Reply::unknown(name);
  }
}

// With a callback, only the build's status tells how it went.
void carry_out(Program& program, Program::Work work, BuildCallback callback, void* user_data,
               cl_int failure) {
  if (!callback) return require(work(), failure, "see the build log");
  program.work_in_background(std::move(work), [callback, user_data, self = share(program)] {
    callback(self->handle(), user_data);
  });
}

}  // namespace

extern "C" {

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    return hand_out(std::make_shared<Program>(context, join_source(count, strings, lengths)));
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void* il, size_t length,
                                 cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    require(il, CL_INVALID_VALUE, "il is null");
    return hand_out(std::make_shared<Program>(context, Il(bytes_at(il, length))));
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint num_devices,
                                     const cl_device_id* device_list, const size_t* lengths,
                                     const unsigned char** binaries, cl_int* statuses,
                                     cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    require(num_devices != 0, CL_INVALID_VALUE, "no device is given");
    Devices devices = checked_devices(context.devices(), num_devices, device_list);
    return hand_out(std::make_shared<Program>(
        context, std::move(devices), read_binaries(num_devices, lengths, binaries, statuses)));
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id* devices, const char*,
                                             cl_int* errcode) {
  return guard(__func__, errcode, [&]() -> cl_program {
    checked_devices(unwrap<Context>(context).devices(), num_devices, devices);
    fail(CL_INVALID_VALUE, "no device has built-in kernels");
  });
}

cl_int clRetainProgram(cl_program program) { return retain<Program>(__func__, program); }

cl_int clReleaseProgram(cl_program program) { return release<Program>(__func__, program); }

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void* value) {
  return guard(__func__, [&] { unwrap<Program>(program).specialize(id, bytes_at(value, size)); });
}

cl_int clBuildProgram(cl_program handle, cl_uint num_devices, const cl_device_id* device_list,
                      const char* options, BuildCallback callback, void* user_data) {
  return guard(__func__, [&] {
    Program& program = unwrap<Program>(handle);
    const Devices devices = checked_devices(program.devices(), num_devices, device_list);
    check_callback(callback, user_data);
    carry_out(program, program.build(devices, options ? options : ""), callback, user_data,
              CL_BUILD_PROGRAM_FAILURE);
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint num_devices, const cl_device_id* device_list,
                        const char* options, cl_uint num_headers, const cl_program* headers,
                        const char** header_names, BuildCallback callback, void* user_data) {
  return guard(__func__, [&] {
    Program& program = unwrap<Program>(handle);
    const Devices devices = checked_devices(program.devices(), num_devices, device_list);
    check_callback(callback, user_data);
    carry_out(
        program,
        program.compile(devices, options ? options : "",
                        checked_headers(program.context(), num_headers, headers, header_names)),
        callback, user_data, CL_COMPILE_PROGRAM_FAILURE);
  });
}

// A link that begins and fails still returns its program, for the log.
cl_program clLinkProgram(cl_context handle, cl_uint num_devices, const cl_device_id* device_list,
                         const char* options, cl_uint num_inputs, const cl_program* input_list,
                         BuildCallback callback, void* user_data, cl_int* errcode) {
  cl_program result = nullptr;
  const cl_int code = guard(__func__, [&] {
    Context& context = unwrap<Context>(handle);
    const auto program = std::make_shared<Program>(
        context, checked_devices(context.devices(), num_devices, device_list));
    check_callback(callback, user_data);
    require(input_list && num_inputs != 0, CL_INVALID_VALUE, "no input is given");
    std::vector<const Program*> inputs;
    for (cl_program input : std::span(input_list, num_inputs))
      inputs.push_back(&unwrap_in<Program>(context, input));

    Program::Work work = program->link(inputs, options ? options : "");
    result = hand_out(program);
    carry_out(*program, std::move(work), callback, user_data, CL_LINK_PROGRAM_FAILURE);
  });
  if (errcode) *errcode = code;
  return result;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void* value,
                        size_t* size) {
  return guard(__func__, [&] {
    program_info(unwrap<Program>(program), name, {capacity, value, size});
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] {
    const Program& program = unwrap<Program>(handle);
    if (name == CL_PROGRAM_BUILD_LOG) program.await_background_work();
    build_info(*program.build_for(unwrap<Device>(device)), name, {capacity, value, size});
  });
}

}  // extern "C"
}  // namespace indium::api
