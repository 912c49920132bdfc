#include "drivers/nvidia/shader.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/cache.hpp"
#include "compiler/client.hpp"
#include "drivers/nvidia/abi.hpp"
#include "util/debug.hpp"
#include "util/serial.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;

util::Bytes compile_to_ptx(const pipe::Program& program, const std::string& kernel,
                           uint32_t architecture) {
  const Target target{architecture, std::ranges::any_of(program.modules, [](const auto& unit) {
                        return unit.options.exact_division;
                      })};
  compiler::Result<util::Bytes> result =
      compiler::compile_kernel(program, {kernel, "nvidia", to_text(target)});
  if (!result.ok) throw pipe::Error(pipe::Status::CompileFailed, result.log);
  return std::move(result.value);
}

util::Bytes assemble(util::Bytes ptx) {
  char log[4096] = "";
  cuda::JitOption options[] = {cuda::JitOption::ErrorLog, cuda::JitOption::ErrorLogSize};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  cuda::Linker linker = nullptr;
  check(api().create_linker(std::size(options), options, values, &linker),
        "start NVIDIA's assembler");
  const Owned<cuda::Linker> owned(linker);
  ptx.emplace_back();
  void* code = nullptr;
  size_t size = 0;
  cuda::Result result = api().add_to_linker(linker, cuda::jit_input_ptx, ptx.data(), ptx.size(),
                                            "kernel", 0, nullptr, nullptr);
  if (result == cuda::Result::Success) result = api().link(linker, &code, &size);
  if (result != cuda::Result::Success && log[0] != '\0')
    throw pipe::Error(pipe::Status::CompileFailed, log);
  check(result, "assemble PTX");
  return {static_cast<std::byte*>(code), static_cast<std::byte*>(code) + size};
}

util::Bytes machine_code(const util::Bytes& ptx, const std::string& kernel, uint32_t architecture) {
  int version = 0;
  check(api().driver_version(&version), "query the CUDA version");
  const util::Digest key =
      util::hash(util::encode(std::string_view("cubin"), version, architecture, ptx));
  const compiler::DiskCache cache = compiler::DiskCache::from_environment();
  std::optional<util::Bytes> code = cache.load(key);
  util::debug(util::Debug::Cache, code ? "cache hit" : "cache miss", ": machine code of ", kernel);
  if (!code) cache.store(key, code.emplace(assemble(ptx)));
  return std::move(*code);
}

// Groups of one size that are neighbours along an axis.
struct Span {
  uint64_t first;
  uint64_t count;
  uint64_t size;
};

// As many from `first` on as one CUDA grid can have. A smaller last group is a span of its own.
Span span_at(const abi::HiddenFields& grid, size_t axis, uint64_t first) {
  constexpr abi::Extent3 most_groups = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  const uint64_t size = grid.enqueued_local_size[axis];
  const uint64_t whole_groups = grid.global_size[axis] / size;
  if (first < whole_groups) return {first, std::min(whole_groups - first, most_groups[axis]), size};
  return {first, 1, grid.global_size[axis] % size};
}

template <typename Visit>
void for_each_span(const abi::HiddenFields& grid, size_t axis, const Visit& visit) {
  for (uint64_t first = 0; first < grid.group_count[axis];) {
    const Span span = span_at(grid, axis, first);
    visit(span);
    first += span.count;
  }
}

}  // namespace

Shader::Shader(Gpu& gpu, const pipe::Program& program, size_t kernel)
    : gpu_(gpu), hidden_offset_(program.info.kernels.at(kernel).hidden_offset) {
  const std::string& name = program.info.kernels[kernel].name;
  const util::Bytes ptx = compile_to_ptx(program, name, gpu.architecture());
  const Current current(gpu);
  cuda::Module loaded = nullptr;
  check(api().load_module(&loaded, machine_code(ptx, name, gpu.architecture()).data()),
        "load a kernel");
  Owned<cuda::Module> module(loaded);
  check(api().find_function(&function_, loaded, entry_name(name).c_str()), "find a kernel");
  check(api().set_function_attribute(
            function_, cuda::FunctionAttribute::MaxDynamicSharedSize,
            static_cast<int>(gpu.attribute(cuda::DeviceAttribute::MaxSharedMemory))),
        "allow a kernel all local memory");
  const auto attribute = [&](cuda::FunctionAttribute which) {
    int value = 0;
    check(api().function_attribute(&value, which, function_), "query a kernel");
    return static_cast<uint32_t>(value);
  };
  limits_ = {.max_group_size = attribute(cuda::FunctionAttribute::MaxThreads),
             .preferred_group_multiple = warp_size,
             .sub_group_size = warp_size,
             .private_size = attribute(cuda::FunctionAttribute::LocalSize)};
  module_ = std::move(module);
}

Shader::~Shader() {
  const Current current(gpu_);
  module_.reset();
}

void Shader::launch(const pipe::Launch& launch, cuda::Stream stream) const {
  abi::HiddenFields grid{};
  std::memcpy(&grid, &launch.block[hidden_offset_], sizeof grid);
  const size_t part_offset = hidden_offset_ + sizeof grid;
  util::Bytes parameter(part_offset + sizeof(GridPart));
  std::copy_n(launch.block.begin(), part_offset, parameter.begin());
  void* parameters[] = {parameter.data()};

  for_each_span(grid, 2, [&](const Span& z) {
    for_each_span(grid, 1, [&](const Span& y) {
      for_each_span(grid, 0, [&](const Span& x) {
        const GridPart part{{x.first, y.first, z.first}};
        std::memcpy(&parameter[part_offset], &part, sizeof part);
        check(api().launch(function_, x.count, y.count, z.count, x.size, y.size, z.size,
                           launch.local_size, stream, parameters, nullptr),
              "launch a kernel");
      });
    });
  });
}

}  // namespace indium::nvidia
