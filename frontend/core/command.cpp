#include "frontend/core/command.hpp"

#include <cstring>

#include "frontend/check/launch.hpp"
#include "frontend/core/grid.hpp"
#include "frontend/core/printer.hpp"
#include "util/checks.hpp"

namespace indium::core {
namespace {

pipe::Location locate(const Place& place, const Device& device) {
  return {place.storage ? place.storage->resource(device) : nullptr, place.box.offset,
          place.box.row_pitch, place.box.slice_pitch};
}

}  // namespace

Place Place::on_host(const void* pointer, Box box) {
  box.offset += reinterpret_cast<uintptr_t>(pointer);
  return {nullptr, box};
}

bool overlap(const Place& a, const Place& b) {
  return a.storage == b.storage && overlap(a.box, b.box);
}

Command Command::copy(cl_command_type type, const Device& device, Place destination, Place source) {
  Command command(type);
  if (source.box.empty()) return command;
  command.add_step(
      pipe::Copy{locate(destination, device), locate(source, device), source.box.extent});
  command.touch(source, false);
  command.touch(destination, true);
  command.use_on_device(std::move(source), Access::Read);
  command.use_on_device(std::move(destination), Access::Overwrite);
  return command;
}

Command Command::fill(cl_command_type type, const Device& device, Place destination,
                      util::ByteView pattern) {
  Command command(type);
  if (destination.box.empty()) return command;
  command.add_step(pipe::Fill{
      locate(destination, device), destination.box.extent, {pattern.begin(), pattern.end()}});
  command.touch(destination, true);
  command.use_on_device(std::move(destination), Access::Overwrite);
  return command;
}

void Command::add_printing_step(pipe::Launch launch, uint32_t hidden_offset,
                                std::shared_ptr<const pipe::Program> program) {
  printing_steps_.push_back({steps_.size(), hidden_offset, std::move(program)});
  add_step(std::move(launch));
}

void Command::describe_launch(const abi::KernelInfo& kernel,
                              std::shared_ptr<const check::LaunchPlan> plan) {
  kernel_ = &kernel;
  if (plan) checked_steps_.push_back({steps_.size() - 1, std::move(plan)});
}

std::string_view Command::kernel_name() const {
  return kernel_ ? std::string_view(kernel_->name) : "";
}

uint64_t Command::work_items() const {
  if (!kernel_) return 0;
  abi::HiddenFields grid{};
  std::memcpy(&grid, &std::get<pipe::Launch>(steps_.back()).block[kernel_->hidden_offset],
              sizeof grid);
  return volume(grid.global_size);
}

uint64_t Command::bytes_moved() const {
  uint64_t bytes = 0;
  for (const pipe::Command& step : steps_) {
    if (std::holds_alternative<pipe::Launch>(step)) return 0;
    if (const auto* copy = std::get_if<pipe::Copy>(&step)) bytes += volume(copy->extent);
    if (const auto* fill = std::get_if<pipe::Fill>(&step)) bytes += volume(fill->extent);
  }
  for (const Use& use : uses_)
    if (use.on_host) bytes += volume(use.place.box.extent);
  return bytes;
}

void Command::touch(const Place& place, bool writes) {
  if (place.storage && (util::checks() & abi::CheckApi) != 0) touched_.emplace_back(place, writes);
}

void Command::use_on_device(Place place, Access access) {
  if (!place.storage) return;
  place.storage->check_allows(access);
  uses_.push_back({std::move(place), access, false});
}

void Command::use_on_host(Place place, Access access) {
  if (!place.storage) return;
  place.storage->check_allows(access);
  uses_.push_back({std::move(place), access, true});
}

void Command::append(const Command& other) {
  for (const PrintingStep& each : other.printing_steps_)
    printing_steps_.emplace_back(each).step += steps_.size();
  for (const CheckedStep& each : other.checked_steps_)
    checked_steps_.emplace_back(each).step += steps_.size();
  touched_.insert(touched_.end(), other.touched_.begin(), other.touched_.end());
  steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end());
  uses_.insert(uses_.end(), other.uses_.begin(), other.uses_.end());
}

std::vector<pipe::Command> Command::take_steps(const Device& device, PrintfBuffers& printf_buffers,
                                               bool keeps_footprints) {
  for (CheckedStep& each : checked_steps_)
    each.checker = std::make_shared<check::LaunchChecker>(
        each.plan, std::get<pipe::Launch>(steps_[each.step]), keeps_footprints);
  for (PrintingStep& each : printing_steps_)
    each.printer =
        std::make_shared<Printer>(device, printf_buffers, std::get<pipe::Launch>(steps_[each.step]),
                                  each.hidden_offset, each.program);
  return std::move(steps_);
}

void Command::begin(const Device& device) const {
  for (const Use& use : uses_)
    if (!use.waits_for_device())
      use.place.storage->prepare(use.on_host ? nullptr : &device, use.place.box, use.access);
}

std::vector<check::Touch> Command::end() const {
  for (const Use& use : uses_)
    if (use.waits_for_device()) use.place.storage->prepare(nullptr, use.place.box, use.access);
  for (const PrintingStep& each : printing_steps_) each.printer->finish();
  std::vector<check::Touch> touches;
  for (const CheckedStep& each : checked_steps_) each.checker->finish(touches);
  for (const auto& [place, writes] : touched_)
    touches.push_back(check::Touch::of(place.storage, place.box, writes));
  return touches;
}

}  // namespace indium::core
