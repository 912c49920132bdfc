#include "drivers/nvidia/shader.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/cache.hpp"
#include "drivers/nvidia/abi.hpp"
#include "util/debug.hpp"
#include "util/foreign_call.hpp"
#include "util/profile.hpp"
#include "util/serial.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;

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

}  // namespace

Shader::Shader(Gpu& gpu, const abi::KernelInfo& kernel, const util::Bytes& ptx) : gpu_(gpu) {
  const util::ForeignCall call;
  const Current current(gpu);
  cuda::Module loaded = nullptr;
  check(api().load_module(&loaded, machine_code(ptx, kernel.name, gpu.architecture()).data()),
        "load a kernel");
  Owned<cuda::Module> module(loaded);
  check(api().find_function(&function_, loaded, entry_name(kernel.name).c_str()), "find a kernel");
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
             .sub_group_size = kernel.sub_group_size(warp_size),
             .private_size = attribute(cuda::FunctionAttribute::LocalSize)};
  if (util::profiling())
    util::record_remarks(kernel.name,
                         util::concat("registers: ", attribute(cuda::FunctionAttribute::Registers),
                                      " for each work-item\n", "spills and private memory: ",
                                      limits_.private_size, " bytes for each work-item\n"),
                         util::ProfileEntry::Kind::Resources);
  module_ = std::move(module);
}

Shader::~Shader() {
  const Current current(gpu_);
  module_.reset();
}

void Shader::launch(const pipe::Launch& launch, const common::GridPart& part,
                    cuda::Stream stream) const {
  const auto& [first_group, count, size] = part;
  const GridPart place{first_group};
  util::Bytes parameter(launch.block.size() + sizeof place);
  std::memcpy(std::ranges::copy(launch.block, parameter.data()).out, &place, sizeof place);
  void* parameters[] = {parameter.data()};
  check(api().launch(function_, count[0], count[1], count[2], size[0], size[1], size[2],
                     launch.local_size, stream, parameters, nullptr),
        "launch a kernel");
}

}  // namespace indium::nvidia
