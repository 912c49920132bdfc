#include "tests/llvmpipe/harness.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "compiler/notes.hpp"
#include "pipe/loader.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe::test {
namespace {

struct Block {
  void (*callback)(const Block* block, const GroupRun* run, bool specialized);
  FakeKernel* kernel;
  uint32_t sampler;
  abi::HiddenFields grid;
};

void call_body(const Block* block, const GroupRun* run, bool specialized) {
  if (reinterpret_cast<uintptr_t>(block) % abi::max_alignment != 0)
    throw std::logic_error("the launch block is misaligned");
  block->kernel->body({block->grid, *run, specialized});
}

// A background compile may come after its kernel has gone.
struct Registry {
  std::mutex mutex;
  std::map<std::string, FakeKernel*> kernels;
  std::map<std::string, util::Bytes> notes;  // By kernel.
  int count = 0;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

// The machine is inspected once, by whichever test comes first.
const int pool_size_is_set = setenv("INDIUM_LLVMPIPE_THREADS", util::concat(threads).c_str(), 1);

}  // namespace

pipe::Screen& screen() {
  static const pipe::Screens screens = [] {
    const Setting enable("INDIUM_ENABLE", "llvmpipe");
    return pipe::load_screens();
  }();
  return *screens.at(0);
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 40000; ++attempt) {
    if (condition()) return true;
    usleep(500);
  }
  return false;
}

pipe::Batch host_call(std::function<void()> function) {
  return {.commands = {pipe::HostCall{std::move(function)}}};
}

void wait(const pipe::FencePoint& point) { point.fence->wait(point.value); }

pipe::BatchResult run(pipe::Command command, pipe::Screen& device) {
  const auto observer = std::make_shared<Observer>();
  wait(device.create_context()->submit({.commands = {std::move(command)}, .observer = observer}));
  return observer->result;
}

FakeKernel::FakeKernel() {
  code.object = util::File::open(PROBE_KERNEL, O_RDONLY).read_to_end().value();
}

FakeKernel::~FakeKernel() {
  const std::lock_guard lock(registry().mutex);
  std::erase_if(registry().kernels, [&](const auto& entry) { return entry.second == this; });
}

pipe::Shader& FakeKernel::shader() {
  if (shader_) return *shader_;
  abi::KernelInfo info{.args = {{abi::ArgKind::Value, 0, sampler_offset},
                                {abi::ArgKind::Sampler, sampler_offset, sizeof(uint32_t)}},
                       .hidden_offset = offsetof(Block, grid),
                       .required_group_size = required_group_size};
  {
    const std::lock_guard lock(registry().mutex);
    info.name = util::concat("fake", registry().count++);
    registry().kernels[info.name] = this;
  }
  const pipe::Program program{
      .modules = {{.options = {.denormals_may_flush = may_flush_denormals}}},
      .info = {.kernels = {info}}};
  shader_ = screen().create_shader(std::make_shared<pipe::Program>(program), 0);
  return *shader_;
}

pipe::Launch FakeKernel::launch(abi::Extent3 global, abi::Extent3 local, uint32_t sampler) {
  shader();
  Block block{call_body, this, sampler, {.global_size = global, .enqueued_local_size = local}};
  for (size_t axis = 0; axis < global.size(); ++axis)
    block.grid.group_count[axis] = util::divide_up(global[axis], local[axis]);
  const util::ByteView bytes = std::as_bytes(std::span(&block, 1));
  return {.shader = shader_, .block = {bytes.begin(), bytes.end()}};
}

std::vector<Request> FakeKernel::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

compiler::Result<util::Bytes> FakeKernel::compile(const compiler::KernelRequest& request,
                                                  compiler::Urgency urgency) {
  const std::lock_guard lock(mutex_);
  requests_.push_back({parse_target(request.target), request.known_words, urgency});
  if (!compiles) return {.log = "the compiler failed"};
  if (urgency == compiler::Urgency::CacheOnly && !variants_are_cached) return {};
  KernelCode variant = code;
  if (minds_launches && requests_.back().target.lazy) variant.object.clear();
  variant.entry = request.known_words.empty() ? "general" : "specialized";
  return {.ok = true, .value = serialize(variant)};
}

}  // namespace indium::llvmpipe::test

namespace indium::compiler {

// The linker takes this in place of the client library's.
Result<util::Bytes> compile_kernel(const pipe::Program& /*program*/, const KernelRequest& request,
                                   Urgency urgency) {
  auto& registry = llvmpipe::test::registry();
  const std::lock_guard lock(registry.mutex);
  const auto kernel = registry.kernels.find(request.kernel);
  if (kernel == registry.kernels.end()) return {};
  return kernel->second->compile(request, urgency);
}

std::optional<util::Bytes> load_note(const pipe::Program& /*program*/,
                                     const KernelRequest& variant) {
  auto& registry = llvmpipe::test::registry();
  const std::lock_guard lock(registry.mutex);
  const auto note = registry.notes.find(variant.kernel);
  return note != registry.notes.end() ? std::optional(note->second) : std::nullopt;
}

void store_note(const pipe::Program& /*program*/, const KernelRequest& variant,
                util::ByteView note) {
  auto& registry = llvmpipe::test::registry();
  const std::lock_guard lock(registry.mutex);
  registry.notes[variant.kernel].assign(note.begin(), note.end());
}

}  // namespace indium::compiler
