#pragma once

#include <future>
#include <optional>

#include "compiler/options.hpp"
#include "compiler/program_binary.hpp"
#include "frontend/core/context.hpp"
#include "frontend/core/executable.hpp"
#include "frontend/core/il.hpp"

namespace indium::core {

// The outcome of a program's latest build, compilation or link for one device. Never modified.
struct Build {
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  std::optional<compiler::ProgramBinary> binary;
  std::shared_ptr<Executable> executable;
};
using Builds = std::vector<std::shared_ptr<const Build>>;

class Program : public ObjectOf<cl_program, Tag::Program, CL_INVALID_PROGRAM> {
 public:
  enum class Origin : uint8_t { Source, Il, Binary, Link };

  Program(Context& context, std::string source);
  Program(Context& context, Il il);
  // With one binary for each device.
  Program(Context& context, Devices devices, std::vector<compiler::ProgramBinary> binaries);
  // Empty until link().
  Program(Context& context, Devices devices);

  Context& context() const { return *context_; }
  const Devices& devices() const { return devices_; }
  Origin origin() const { return origin_; }
  const std::string& source() const { return source_; }
  util::ByteView il() const { return il_ ? il_->bytes() : util::ByteView(); }

  // In the order of devices(). A sub-device without a build of its own has its parent's.
  Builds builds() const;
  std::shared_ptr<const Build> build_for(const Device& device) const;

  void specialize(uint32_t id, util::ByteView value);

  // These throw if the work cannot start. Otherwise the builds are in progress until the result has
  // been called, which returns false if the work fails on any device.
  using Work = std::function<bool()>;
  Work build(const Devices& devices, const std::string& options);
  Work compile(const Devices& devices, const std::string& options,
               std::vector<compiler::Header> headers);
  Work link(std::span<const Program* const> inputs, const std::string& options);
  // Does the work on a thread, and then calls `done`.
  void work_in_background(Work work, std::function<void()> done);
  // Programs that give a callback often use the result without waiting for that.
  void await_background_work() const;

  // While a kernel holds one of these, the program cannot be built again.
  std::shared_ptr<void> pin();

 private:
  using Step = std::function<Build(const Device& device, const Build& previous)>;

  Program(Context& context, Devices devices, Origin origin);

  size_t index_of(const Device& device) const;
  std::shared_ptr<const Build> own_or_inherited(size_t index) const;
  compiler::Options checked_options(const Devices& devices, const std::string& text,
                                    compiler::Stage stage, cl_int error);
  Work start(const Devices& devices, const std::string& options, Step step);
  bool run(const Devices& devices, const std::string& options, const Builds& previous,
           const Step& step);
  void store(const Device& device, std::shared_ptr<const Build> build);
  Build translate(const Device& device, const compiler::Options& options, const std::string& text,
                  compiler::Stage stage, const std::vector<compiler::Header>& headers) const;
  Build translate_and_link(const Device& device, compiler::Options options,
                           const std::string& text) const;

  const std::shared_ptr<Context> context_;
  const Devices devices_;
  const Origin origin_;
  std::string source_;
  std::optional<Il> il_;

  mutable Mutex mutex_;
  Builds builds_;
  std::vector<std::shared_future<void>> background_work_;
  pid_t working_process_ = 0;
  const std::shared_ptr<void> pin_ = std::make_shared<char>();
};

}  // namespace indium::core
