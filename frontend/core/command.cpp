#include "frontend/core/command.hpp"

#include "frontend/core/printer.hpp"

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
  command.use_on_device(std::move(destination), Access::Overwrite);
  return command;
}

void Command::add_printing_step(pipe::Launch launch, uint32_t hidden_offset,
                                std::shared_ptr<const pipe::Program> program) {
  printing_steps_.push_back({steps_.size(), hidden_offset, std::move(program)});
  add_step(std::move(launch));
}

void Command::use_on_device(Place place, Access access) {
  if (place.storage) uses_.push_back({std::move(place), access, false});
}

void Command::use_on_host(Place place, Access access) {
  if (place.storage) uses_.push_back({std::move(place), access, true});
}

void Command::append(const Command& other) {
  for (const PrintingStep& each : other.printing_steps_)
    printing_steps_.emplace_back(each).step += steps_.size();
  steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end());
  uses_.insert(uses_.end(), other.uses_.begin(), other.uses_.end());
}

std::vector<pipe::Command> Command::take_steps(const Device& device) {
  for (PrintingStep& each : printing_steps_)
    each.printer = std::make_shared<Printer>(device, std::get<pipe::Launch>(steps_[each.step]),
                                             each.hidden_offset, each.program);
  return std::move(steps_);
}

void Command::begin(const Device& device) const {
  for (const Use& use : uses_)
    if (!use.waits_for_device())
      use.place.storage->prepare(use.on_host ? nullptr : &device, use.place.box, use.access);
}

void Command::end() const {
  for (const Use& use : uses_)
    if (use.waits_for_device()) use.place.storage->prepare(nullptr, use.place.box, use.access);
  for (const PrintingStep& each : printing_steps_) each.printer->finish();
}

}  // namespace indium::core
