#include "frontend/core/program.hpp"

#include <algorithm>

#include "util/debug.hpp"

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
  const std::lock_guard lock(mutex_);
  return pin_;
}

void Program::specialize(uint32_t id, util::ByteView value) {
  require(il_.has_value(), CL_INVALID_PROGRAM, "the program was not created from SPIR-V");
  const std::lock_guard lock(mutex_);
  il_->specialize(id, value);
}

bool Program::build(const Devices& devices, const std::string& options) {
  require(origin_ != Origin::Link, CL_INVALID_OPERATION, "clLinkProgram made the program");
  const compiler::Options parsed =
      checked_options(devices, options, compiler::Stage::Build, CL_INVALID_BUILD_OPTIONS);
  return run(devices, options, [&](const Device& device, const Build& previous) {
    if (origin_ != Origin::Binary)
      return link_as(BinaryKind::Executable, device,
                     translate(device, parsed, options, compiler::Stage::Build, {}));
    Build build = link_as(BinaryKind::Executable, device, {.binary = previous.binary});
    if (!build.binary) build.binary = previous.binary;
    return build;
  });
}

bool Program::compile(const Devices& devices, const std::string& options,
                      const std::vector<compiler::Header>& headers) {
  require(origin_ == Origin::Source || origin_ == Origin::Il, CL_INVALID_OPERATION,
          "the program has neither source nor SPIR-V");
  const compiler::Options parsed =
      checked_options(devices, options, compiler::Stage::Compile, CL_INVALID_COMPILER_OPTIONS);
  return run(devices, options, [&](const Device& device, const Build&) {
    Build build = translate(device, parsed, options, compiler::Stage::Compile, headers);
    // Nothing has read the application's SPIR-V yet.
    return il_ ? link_as(BinaryKind::Object, device, std::move(build)) : build;
  });
}

bool Program::link(std::span<const Program* const> inputs, const std::string& options) {
  const compiler::Options parsed =
      checked_options({}, options, compiler::Stage::Link, CL_INVALID_LINKER_OPTIONS);
  Devices targets = devices_;
  std::erase_if(targets, [&](const auto& device) { return !gather(inputs, *device); });
  require(!targets.empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library");
  return run(targets, options, [&](const Device& device, const Build&) {
    return link_as(parsed.create_library ? BinaryKind::Library : BinaryKind::Executable, device,
                   {.binary = gather(inputs, device)});
  });
}

// Many applications show nothing but the log, so a bad option is named there too.
compiler::Options Program::checked_options(const Devices& devices, const std::string& text,
                                           compiler::Stage stage, cl_int error) {
  compiler::Result<compiler::Options> parsed = compiler::parse_options(text, stage);
  if (parsed.ok) return std::move(parsed.value);
  run(devices, text, [&](const Device&, const Build& previous) {
    return Build{.status = CL_BUILD_ERROR,
                 .log = parsed.log,
                 .binary = origin_ == Origin::Binary ? previous.binary : std::nullopt};
  });
  throw Error(error, parsed.log);
}

// Marks the devices' builds as under way, and returns those that they replace.
Builds Program::start(const Devices& devices, const std::string& options) {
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
  for (const std::shared_ptr<Device>& device : devices) builds_[index_of(*device)] = under_way;
  return previous;
}

bool Program::run(const Devices& devices, const std::string& options, const Step& step) {
  const Builds previous = start(devices, options);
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
                                device.features().language, stage == compiler::Stage::Build});
  if (!compiled.ok) return {.status = CL_BUILD_ERROR, .log = compiled.log};
  object.modules.push_back(std::move(compiled.value));
  return {.status = CL_BUILD_SUCCESS, .log = compiled.log, .binary = std::move(object)};
}

}  // namespace indium::core
