#include "tests/support/opencl.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <CL/cl_ext.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "tests/support/offline.hpp"

namespace indium::test {
namespace {

bool any_platform = false;

// For drivers that can be made to compile the tests' kernels where they cannot run them.
void save_binary(cl_program program, const std::string& folder) {
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
  const std::string path = folder + '/' + std::to_string(std::hash<std::string>()(binary)) + ".bin";
  FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) throw std::runtime_error("cannot write " + path);
  std::fwrite(binary.data(), 1, binary.size(), file);
  std::fclose(file);
}

std::string build_log(cl_program program) {
  return info_string(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BUILD_LOG);
}

const size_t* data_or_null(const std::vector<size_t>& values) {
  return values.empty() ? nullptr : values.data();
}

Owned<cl_program> program_of(const std::string& source, const std::string& options) {
  const std::vector<uint32_t> spirv = compile_offline(source, options);
  if (spirv.empty()) return unbuilt_program(source);
  return create(clCreateProgramWithIL, context(), spirv.data(), spirv.size() * sizeof(uint32_t));
}

// Sends standard output to a file for as long as it lives.
class Redirection {
 public:
  Redirection(int file, int stream) : stream_(stream), saved_(dup(stream)) { redirect(file); }
  ~Redirection() {
    redirect(saved_);
    close(saved_);
  }

 private:
  void redirect(int file) const {
    std::fflush(stdout);
    dup2(file, stream_);
  }

  int stream_;
  int saved_;
};

}  // namespace

void check(cl_int code, const char* call) {
  if (code != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(code) + " in " + call);
}

void accept_any_platform() { any_platform = true; }

cl_platform_id platform() {
  static const cl_platform_id indium = [] {
    cl_uint count = 0;
    check(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
    std::vector<cl_platform_id> platforms(count);
    check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
    for (cl_platform_id each : platforms)
      if (any_platform || info_string(clGetPlatformInfo, each, CL_PLATFORM_NAME) == "Indium")
        return each;
    throw std::runtime_error("no Indium platform: set OCL_ICD_VENDORS to build/vendors");
  }();
  return indium;
}

cl_device_id device() {
  cl_device_id first = nullptr;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, &first, nullptr));
  return first;
}

cl_context context() {
  static const cl_device_id only = device();
  static const auto shared = create(clCreateContext, nullptr, 1, &only, nullptr, nullptr);
  return shared;
}

cl_command_queue queue() {
  static const auto shared =
      create(clCreateCommandQueueWithProperties, context(), device(), nullptr);
  return shared;
}

void release(cl_context object) { clReleaseContext(object); }
void release(cl_command_queue object) { clReleaseCommandQueue(object); }
void release(cl_mem object) { clReleaseMemObject(object); }
void release(cl_sampler object) { clReleaseSampler(object); }
void release(cl_program object) { clReleaseProgram(object); }
void release(cl_kernel object) { clReleaseKernel(object); }
void release(cl_event object) { clReleaseEvent(object); }

bool is_cpu() {
  return info<cl_device_type>(clGetDeviceInfo, device(), CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
}

bool runs_on(const std::string& driver) {
  return info_string(clGetDeviceInfo, device(), CL_DEVICE_NAME).starts_with(driver);
}

bool supports(const std::string& name) {
  auto lists = [&](cl_device_info query) {
    return std::ranges::any_of(info_list<cl_name_version>(clGetDeviceInfo, device(), query),
                               [&](const cl_name_version& entry) { return name == entry.name; });
  };
  const auto bits = [](cl_device_info query) {
    return info<cl_bitfield>(clGetDeviceInfo, device(), query);
  };
  if (name == "CL_FP_DENORM") return (bits(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
  if (name == "host USM") return bits(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) != 0;
  return lists(CL_DEVICE_EXTENSIONS_WITH_VERSION) || lists(CL_DEVICE_OPENCL_C_FEATURES);
}

RawBuffer::RawBuffer(size_t size, const void* data)
    : Owned(create(clCreateBuffer, context(), CL_MEM_READ_WRITE, size, nullptr)) {
  write(data ? data : std::vector<char>(size).data(), size);
}

void RawBuffer::read(void* data, size_t size) const {
  check(clEnqueueReadBuffer(queue(), handle_, CL_TRUE, 0, size, data, 0, nullptr, nullptr));
}

void RawBuffer::write(const void* data, size_t size) const {
  check(clEnqueueWriteBuffer(queue(), handle_, CL_TRUE, 0, size, data, 0, nullptr, nullptr));
}

Image::Image(cl_mem_object_type type, cl_image_format format, std::vector<size_t> extent,
             const void* texels, cl_mem_flags flags)
    : region_(std::move(extent)) {
  cl_image_desc desc{};
  desc.image_type = type;
  desc.image_array_size = region_.back();
  region_.resize(3, 1);
  desc.image_width = region_[0];
  desc.image_height = region_[1];
  desc.image_depth = region_[2];
  Owned::operator=(create(clCreateImage, context(), flags, &format, &desc, nullptr));

  const size_t origin[3] = {};
  check(clEnqueueWriteImage(queue(), handle_, CL_TRUE, origin, region_.data(), 0, 0,
                            texels ? texels : std::vector<char>(byte_size()).data(), 0, nullptr,
                            nullptr));
}

size_t Image::byte_size() const {
  return info<size_t>(clGetImageInfo, handle_, CL_IMAGE_ELEMENT_SIZE) * region_[0] * region_[1] *
         region_[2];
}

void Image::read(void* texels) const {
  const size_t origin[3] = {};
  check(clEnqueueReadImage(queue(), handle_, CL_TRUE, origin, region_.data(), 0, 0, texels, 0,
                           nullptr, nullptr));
}

Owned<cl_sampler> sampler(bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
  return create(clCreateSampler, context(), normalized, addressing, filter);
}

void Kernel::set_bytes(cl_uint index, size_t size, const void* value) const {
  check(clSetKernelArg(handle_, index, size, value), "clSetKernelArg");
}

void Kernel::launch(const Range& range) const {
  Owned<cl_event> done;
  check(clEnqueueNDRangeKernel(queue(), handle_, range.global.size(), data_or_null(range.offset),
                               range.global.data(), data_or_null(range.local), 0, nullptr,
                               done.address()),
        "clEnqueueNDRangeKernel");
  check(clWaitForEvents(1, done.address()), "clWaitForEvents");
}

Program::Program(const std::string& source, const std::string& options)
    : Owned(program_of(source, options)) {
  build(options);
}

Program::Program(const std::vector<uint32_t>& spirv, const std::string& options)
    : Owned(create(clCreateProgramWithIL, context(), spirv.data(), spirv.size() * 4)) {
  build(options);
}

void Program::build(const std::string& options) const {
  const cl_int code = clBuildProgram(handle_, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (code != CL_SUCCESS) check(code, ("clBuildProgram:\n" + log()).c_str());
  if (const char* folder = std::getenv("TEST_PROGRAM_FOLDER")) save_binary(handle_, folder);
}

std::string Program::log() const { return build_log(handle_); }

Kernel Program::kernel(const std::string& name) const {
  cl_int code = CL_SUCCESS;
  Kernel made(clCreateKernel(handle_, name.c_str(), &code));
  check(code, "clCreateKernel");
  return made;
}

Owned<cl_program> unbuilt_program(const std::string& source, cl_context in) {
  const char* text = source.data();
  const size_t length = source.size();
  return create(clCreateProgramWithSource, in, 1, &text, &length);
}

std::string build_error(const std::string& source, const std::string& options) {
  const Owned<cl_program> program = unbuilt_program(source);
  const cl_int code = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (code != CL_BUILD_PROGRAM_FAILURE)
    throw std::runtime_error("the build should fail, but returned " + std::to_string(code));
  return build_log(program);
}

std::string capture_output(const std::function<void()>& action, int stream) {
  const int file = memfd_create("output", MFD_CLOEXEC);
  {
    const Redirection redirection(file, stream);
    action();
  }
  std::string text(lseek(file, 0, SEEK_END), '\0');
  text.resize(pread(file, text.data(), text.size(), 0));
  close(file);
  return text;
}

}  // namespace indium::test
