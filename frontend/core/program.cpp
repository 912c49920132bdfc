#include "frontend/core/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "util/debug.hpp"
#include "util/thread.hpp"

namespace indium::core {
namespace {

using compiler::BinaryKind;

// Checks that the modules of build.binary link, and makes a binary of this kind from them.
Build link_as(BinaryKind kind, const Device& device, Build build) {
  if (!build.binary) return build;
  const bool is_executable = kind == BinaryKind::Executable;
  compiler::Result<pipe::Program> linked =
      compiler::link(build.binary->modules,
                     is_executable ? compiler::LinkKind::Executable : compiler::LinkKind::Partial);
  build.log += linked.log;
  if (!linked.ok) return {.status = CL_BUILD_ERROR, .log = build.log};

  build.status = CL_BUILD_SUCCESS;
  build.binary->kind = kind;
  if (is_executable)
    build.executable = std::make_shared<Executable>(
        device, std::make_shared<pipe::Program>(std::move(linked.value)),
        build.binary->uniform_groups);
  return build;
}

// What `inputs` hold for a device, or nothing if none of them was compiled for it.
std::optional<compiler::ProgramBinary> gather(std::span<const Program* const> inputs,
                                              const Device& device) {
  compiler::ProgramBinary all{.uniform_groups = false};
  size_t found = 0;
  for (const Program* input : inputs) {
    if (index_of_nearest(input->devices(), device) < 0) continue;
    const std::shared_ptr<const Build> build = input->build_for(device);
    require(build->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "an input is still being compiled");
    if (!build->binary || build->binary->kind == BinaryKind::Executable) continue;
    all.modules.insert(all.modules.end(), build->binary->modules.begin(),
                       build->binary->modules.end());
    all.uniform_groups |= build->binary->uniform_groups;
    ++found;
  }
  if (found == 0) return std::nullopt;
  require(found == inputs.size(), CL_INVALID_OPERATION,
          "only some inputs are compiled objects or libraries for a device");
  return all;
}

}  // namespace

Program::Program(Context& context, Devices devices, Origin origin)
    : context_(share(context)),
      devices_(std::move(devices)),
      origin_(origin),
      builds_(devices_.size(), std::make_shared<Build>()) {}

Program::Program(Context& context, std::string source)
    : Program(context, context.devices(), Origin::Source) {
  source_ = std::move(source);
}

Program::Program(Context& context, Il il) : Program(context, context.devices(), Origin::Il) {
  il_ = std::move(il);
}

Program::Program(Context& context, Devices devices, std::vector<compiler::ProgramBinary> binaries)
    : Program(context, std::move(devices), Origin::Binary) {
  for (size_t i = 0; i < binaries.size(); ++i)
    builds_[i] = std::make_shared<Build>(Build{.binary = std::move(binaries[i])});
}

Program::Program(Context& context, Devices devices)
    : Program(context, std::move(devices), Origin::Link) {}

size_t Program::index_of(const Device& device) const {
  const int index = index_of_nearest(devices_, device);
  require(index >= 0, CL_INVALID_DEVICE, "the device is not one of the program's");
  return index;
}

std::shared_ptr<const Build> Program::own_or_inherited(size_t index) const {
  const Device* parent = devices_[index]->parent();
  const int above = parent ? index_of_nearest(devices_, *parent) : -1;
  const bool has_own = builds_[index]->status != CL_BUILD_NONE || builds_[index]->binary;
  return has_own || above < 0 ? builds_[index] : own_or_inherited(above);
}

Builds Program::builds() const {
  const std::lock_guard lock(mutex_);
  Builds all;
  for (size_t i = 0; i < builds_.size(); ++i) all.push_back(own_or_inherited(i));
  return all;
}

std::shared_ptr<const Build> Program::build_for(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return own_or_inherited(index_of(device));
}

std::shared_ptr<void> Program::pin() {
  await_background_work();
  const std::lock_guard lock(mutex_);
  return pin_;
}

void Program::specialize(uint32_t id, util::ByteView value) {
  require(il_.has_value(), CL_INVALID_PROGRAM, "the program was not created from SPIR-V");
  const std::lock_guard lock(mutex_);
  il_->specialize(id, value);
}

Program::Work Program::build(const Devices& devices, const std::string& options) {
  require(origin_ != Origin::Link, CL_INVALID_OPERATION, "clLinkProgram made the program");
  const compiler::Options parsed =
      checked_options(devices, options, compiler::Stage::Build, CL_INVALID_BUILD_OPTIONS);
  return start(devices, options,
               [this, parsed, options](const Device& device, const Build& previous) {
                 if (origin_ != Origin::Binary) return translate_and_link(device, parsed, options);
                 Build build = link_as(BinaryKind::Executable, device, {.binary = previous.binary});
                 if (!build.binary) build.binary = previous.binary;
                 return build;
               });
}

Program::Work Program::compile(const Devices& devices, const std::string& options,
                               std::vector<compiler::Header> headers) {
  require(origin_ == Origin::Source || origin_ == Origin::Il, CL_INVALID_OPERATION,
          "the program has neither source nor SPIR-V");
  const compiler::Options parsed =
      checked_options(devices, options, compiler::Stage::Compile, CL_INVALID_COMPILER_OPTIONS);
  return start(
      devices, options,
      [this, parsed, options, headers = std::move(headers)](const Device& device, const Build&) {
        Build build = translate(device, parsed, options, compiler::Stage::Compile, headers);
        // Nothing has read the application's SPIR-V yet.
        return il_ ? link_as(BinaryKind::Object, device, std::move(build)) : build;
      });
}

Program::Work Program::link(std::span<const Program* const> inputs, const std::string& options) {
  const compiler::Options parsed =
      checked_options({}, options, compiler::Stage::Link, CL_INVALID_LINKER_OPTIONS);
  Devices targets;
  std::map<const Device*, compiler::ProgramBinary> gathered;
  for (const std::shared_ptr<Device>& device : devices_) {
    std::optional<compiler::ProgramBinary> all = gather(inputs, *device);
    if (all && gathered.emplace(device.get(), std::move(*all)).second) targets.push_back(device);
  }
  require(!targets.empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library");
  const BinaryKind kind = parsed.create_library ? BinaryKind::Library : BinaryKind::Executable;
  return start(targets, options,
               [kind, gathered = std::move(gathered)](const Device& device, const Build&) {
                 return link_as(kind, device, {.binary = gathered.at(&device)});
               });
}

void Program::work_in_background(Work work, std::function<void()> done) {
  constexpr size_t stack_size = size_t{8} << 20;
  const auto ended = std::make_shared<std::promise<void>>();
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(background_work_, [](const std::shared_future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    background_work_.push_back(ended->get_future());
    working_process_ = getpid();
  }
  const auto body = [work = std::move(work), done = std::move(done), ended] {
    try {
      work();
    } catch (const std::exception&) {
      report_exception("build");
    }
    ended->set_value();
    done();
  };
  if (!util::start_thread("indium-build", stack_size, body)) body();
}

void Program::await_background_work() const {
  std::unique_lock lock(mutex_);
  if (background_work_.empty() || working_process_ != getpid()) return;
  const std::vector<std::shared_future<void>> pending = background_work_;
  lock.unlock();
  for (const std::shared_future<void>& each : pending) each.wait();
}

// Many applications show nothing but the log, so a bad option is named there too.
compiler::Options Program::checked_options(const Devices& devices, const std::string& text,
                                           compiler::Stage stage, cl_int error) {
  compiler::Result<compiler::Options> parsed = compiler::parse_options(text, stage);
  parsed.value.directory = compiler::working_directory();
  if (parsed.ok) return std::move(parsed.value);
  start(devices, text, [&](const Device&, const Build& previous) {
    return Build{.status = CL_BUILD_ERROR,
                 .log = parsed.log,
                 .binary = origin_ == Origin::Binary ? previous.binary : std::nullopt};
  })();
  throw Error(error, parsed.log);
}

// Marks the devices' builds as under way.
Program::Work Program::start(const Devices& devices, const std::string& options, Step step) {
  const auto under_way =
      std::make_shared<Build>(Build{.status = CL_BUILD_IN_PROGRESS, .options = options});
  const std::lock_guard lock(mutex_);
  require(pin_.use_count() == 1, CL_INVALID_OPERATION, "the program has kernel objects");
  Builds previous;
  for (const std::shared_ptr<Device>& device : devices) {
    previous.push_back(builds_[index_of(*device)]);
    require(previous.back()->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "another build has not ended");
  }
  Work work = [self = share(*this), devices, options, previous, step = std::move(step)] {
    return self->run(devices, options, previous, step);
  };
  for (const std::shared_ptr<Device>& device : devices) builds_[index_of(*device)] = under_way;
  return work;
}

bool Program::run(const Devices& devices, const std::string& options, const Builds& previous,
                  const Step& step) {
  bool all_built = true;
  for (size_t i = 0; i < devices.size(); ++i) {
    try {
      Build build = step(*devices[i], *previous[i]);
      build.options = options;
      if (build.status != CL_BUILD_SUCCESS) {
        util::debug(util::Debug::Errors, "the build failed:\n", build.log);
        all_built = false;
      }
      store(*devices[i], std::make_shared<Build>(std::move(build)));
    } catch (const std::exception&) {
      for (; i < devices.size(); ++i) store(*devices[i], previous[i]);
      throw;
    }
  }
  return all_built;
}

void Program::store(const Device& device, std::shared_ptr<const Build> build) {
  const std::lock_guard lock(mutex_);
  builds_[index_of(device)] = std::move(build);
}

// Makes a compiled object of the source or the SPIR-V.
Build Program::translate(const Device& device, const compiler::Options& options,
                         const std::string& text, compiler::Stage stage,
                         const std::vector<compiler::Header>& headers) const {
  compiler::ProgramBinary object{.kind = BinaryKind::Object,
                                 .uniform_groups = options.uniform_groups};
  if (il_) {
    // SPIR-V has no language version to rule out uneven groups; only the option does.
    object.uniform_groups = text.find("-cl-uniform-work-group-size") != std::string::npos;
    const std::lock_guard lock(mutex_);
    object.modules.push_back(il_->module(options.code));
    return {.status = CL_BUILD_SUCCESS, .binary = std::move(object)};
  }
  compiler::Result<pipe::SpirvModule> compiled =
      compiler::compile_source({source_, headers, options.clang_arguments, options.code,
                                device.features().language, stage == compiler::Stage::Build},
                               options.directory);
  if (!compiled.ok) return {.status = CL_BUILD_ERROR, .log = compiled.log};
  object.modules.push_back(std::move(compiled.value));
  return {.status = CL_BUILD_SUCCESS, .log = compiled.log, .binary = std::move(object)};
}

Build Program::translate_and_link(const Device& device, compiler::Options options,
                                  const std::string& text) const {
  const auto make_object = [&] {
    return translate(device, options, text, compiler::Stage::Build, {});
  };
  Build build = make_object();
  if (!build.binary) return build;
  build = link_as(BinaryKind::Executable, device, std::move(build));
  if (build.binary || il_ || std::ranges::count(options.clang_arguments, "-g") != 0) return build;
  // Source lines cost time, so they are made only for the log of a link that has failed.
  options.clang_arguments.emplace_back("-g");
  const Build with_lines = link_as(BinaryKind::Executable, device, make_object());
  return with_lines.binary ? build : with_lines;
}

}  // namespace indium::core
