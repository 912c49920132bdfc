// Drives llvmpipe's runtime half through pipe, with C++ functions for kernels and no compiler.
#pragma once

#include <atomic>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <string>

#include "compiler/client.hpp"
#include "drivers/llvmpipe/abi.hpp"
#include "pipe/screen.hpp"
#include "tests/support/setting.hpp"

namespace indium::llvmpipe::test {

// The pool has this many worker slots, whatever the machine.
constexpr uint32_t threads = 4;

pipe::Screen& screen();

using indium::test::Setting;

// False if it has not come true after several seconds.
bool eventually(const std::function<bool()>& condition);

class Observer : public pipe::BatchObserver {
 public:
  bool starting() override { return may_start; }
  void finished(const pipe::BatchResult& outcome) override {
    result = outcome;
    ++reports;
  }

  bool may_start = true;
  pipe::BatchResult result;
  std::atomic<int> reports = 0;
};

pipe::Batch host_call(std::function<void()> function);
void wait(const pipe::FencePoint& point);
// Submits one command to a new context, and waits.
pipe::BatchResult run(pipe::Command command, pipe::Screen& device = screen());

// One call of generated code.
struct Call {
  const abi::HiddenFields& grid;
  const GroupRun& run;
  bool specialized;
};

struct Request {
  Target target;
  std::vector<abi::KnownWord> known_words;
  compiler::Urgency urgency;
};

// A kernel whose second argument is a sampler. The stand-in for the compiler answers with `code`.
class FakeKernel {
 public:
  static constexpr uint32_t sampler_offset = 16;

  FakeKernel();
  ~FakeKernel();

  pipe::Shader& shader();
  pipe::Launch launch(abi::Extent3 global, abi::Extent3 local, uint32_t sampler = 0);
  std::vector<Request> requests() const;
  compiler::Result<util::Bytes> compile(const compiler::KernelRequest& request,
                                        compiler::Urgency urgency);

  std::function<void(const Call&)> body = [](const Call&) {};
  KernelCode code{.gang_width = 8};
  abi::Extent3 required_group_size{};
  bool may_flush_denormals = false;
  bool variants_are_cached = false;
  bool compiles = true;
  bool minds_launches = false;  // So a lazy compile makes no code.

 private:
  std::shared_ptr<pipe::Shader> shader_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
};

}  // namespace indium::llvmpipe::test
