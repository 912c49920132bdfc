// Runs kernels through the ICD loader, on the first device that INDIUM_ENABLE selects.
//
//   Buffer<int> data({1, 2, 3});
//   Program("kernel void add(global int* p, int n) { p[get_global_id(0)] += n; }")
//       .run("add", {{3}}, data, 10);
//   CHECK(data.read() == std::vector{11, 12, 13});
//
// A failed call throws, with its error code and any build log.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace indium::test {

void check(cl_int code, const char* call = __builtin_FUNCTION());

// Makes platform() the first one of any name, for benchmarks of other implementations.
void accept_any_platform();

// These live as long as the process.
cl_platform_id platform();
cl_device_id device();
cl_context context();
cl_command_queue queue();

void release(cl_context object);
void release(cl_command_queue object);
void release(cl_mem object);
void release(cl_sampler object);
void release(cl_program object);
void release(cl_kernel object);
void release(cl_event object);

// Holds one reference to an OpenCL object.
template <typename Handle>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_) release(handle_);
  }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  // For lists of one handle, and for calls that return a handle through a pointer.
  Handle* address() { return &handle_; }

 protected:
  Handle handle_ = nullptr;
};

// Calls a function whose last parameter is `errcode_ret`: create(clCreateUserEvent, context()).
template <typename Function, typename... Args>
auto create(Function function, Args&&... args) {
  cl_int code = CL_SUCCESS;
  Owned object(function(args..., &code));
  check(code);
  return object;
}

// Calls a clGet*Info function: info<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_VENDOR_ID).
template <typename T, typename Function, typename... Args>
T info(Function function, Args&&... args) {
  T value{};
  check(function(args..., sizeof value, &value, nullptr));
  return value;
}

template <typename T, typename Function, typename... Args>
std::vector<T> info_list(Function function, Args&&... args) {
  size_t size = 0;
  check(function(args..., 0, nullptr, &size));
  std::vector<T> values(size / sizeof(T));
  if (size != 0) check(function(args..., size, values.data(), nullptr));
  return values;
}

template <typename Function, typename... Args>
std::string info_string(Function function, Args&&... args) {
  return info_list<char>(function, args...).data();
}

// Whether the device has an extension ("cl_khr_fp64"), a feature ("__opencl_c_images"),
// subnormal floats ("CL_FP_DENORM") or "host USM".
bool supports(const std::string& name);
bool is_cpu();
bool runs_on(const std::string& driver);

// A buffer of the shared context. It starts as zeros when `data` is null.
class RawBuffer : public Owned<cl_mem> {
 public:
  RawBuffer(size_t size, const void* data);
  void read(void* data, size_t size) const;
  void write(const void* data, size_t size) const;
};

template <typename T>
class Buffer : public RawBuffer {
 public:
  explicit Buffer(size_t count) : RawBuffer(count * sizeof(T), nullptr), count_(count) {}
  explicit Buffer(const std::vector<T>& values)
      : RawBuffer(values.size() * sizeof(T), values.data()), count_(values.size()) {}
  explicit Buffer(std::initializer_list<T> values) : Buffer(std::vector<T>(values)) {}

  size_t size() const { return count_; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    RawBuffer::read(values.data(), count_ * sizeof(T));
    return values;
  }
  void write(const std::vector<T>& values) const {
    RawBuffer::write(values.data(), values.size() * sizeof(T));
  }

 private:
  size_t count_;
};

// `extent` lists the width, then what the type has of height, depth and layers. Texels are tightly
// packed, and start as zeros when `texels` is null.
class Image : public Owned<cl_mem> {
 public:
  Image(cl_mem_object_type type, cl_image_format format, std::vector<size_t> extent,
        const void* texels = nullptr, cl_mem_flags flags = CL_MEM_READ_WRITE);

  template <typename T>
  std::vector<T> read() const {
    std::vector<T> values(byte_size() / sizeof(T));
    read(values.data());
    return values;
  }

 private:
  size_t byte_size() const;
  void read(void* texels) const;

  std::vector<size_t> region_;
};

Owned<cl_sampler> sampler(bool normalized, cl_addressing_mode addressing, cl_filter_mode filter);

// A `local` pointer argument.
struct Local {
  size_t bytes;
};

// {{64}}, {{64, 4}, {8, 2}} or {.global = {64}, .offset = {3}}.
struct Range {
  std::vector<size_t> global;
  std::vector<size_t> local = {};
  std::vector<size_t> offset = {};
};

class Kernel : public Owned<cl_kernel> {
 public:
  using Owned::Owned;

  // Takes buffers, images, samplers, Local and plain values.
  template <typename T>
  void set_arg(cl_uint index, const T& value) const {
    if constexpr (std::is_same_v<T, Local>)
      set_bytes(index, value.bytes, nullptr);
    else if constexpr (std::is_base_of_v<Owned<cl_mem>, T> || std::is_same_v<T, Owned<cl_sampler>>)
      set_arg(index, value.get());
    else
      set_bytes(index, sizeof value, &value);
  }
  template <typename... Args>
  void set_args(const Args&... args) const {
    [[maybe_unused]] cl_uint index = 0;
    (set_arg(index++, args), ...);
  }

  // Sets the arguments, launches and waits.
  template <typename... Args>
  void run(const Range& range, const Args&... args) const {
    set_args(args...);
    launch(range);
  }

 private:
  void set_bytes(cl_uint index, size_t size, const void* value) const;
  void launch(const Range& range) const;
};

// A built program.
class Program : public Owned<cl_program> {
 public:
  explicit Program(const std::string& source, const std::string& options = "");
  explicit Program(const std::vector<uint32_t>& spirv, const std::string& options = "");

  std::string log() const;
  Kernel kernel(const std::string& name) const;

  template <typename... Args>
  void run(const std::string& name, const Range& range, const Args&... args) const {
    kernel(name).run(range, args...);
  }

 private:
  void build(const std::string& options) const;
};

Owned<cl_program> unbuilt_program(const std::string& source, cl_context in = context());

// The log of a build that has to fail with CL_BUILD_PROGRAM_FAILURE.
std::string build_error(const std::string& source, const std::string& options = "");

// What `action` writes to a descriptor: by default standard output, as kernels do with printf.
std::string capture_output(const std::function<void()>& action, int stream = 1);

}  // namespace indium::test
