#include "frontend/core/command.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "frontend/core/limits.hpp"
#include "frontend/core/printf.hpp"
#include "util/float_mode.hpp"

namespace indium::core {
namespace {

constexpr size_t printf_header_size = sizeof(abi::PrintfHeader);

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
  printers_.push_back({steps_.size(), hidden_offset, std::move(program)});
  add_step(std::move(launch));
}

void Command::use_on_device(Place place, Access access) {
  if (place.storage) uses_.push_back({std::move(place), access, false});
}

void Command::use_on_host(Place place, Access access) {
  if (place.storage) uses_.push_back({std::move(place), access, true});
}

void Command::append(const Command& other) {
  for (const Printer& printer : other.printers_)
    printers_.emplace_back(printer).step += steps_.size();
  steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end());
  uses_.insert(uses_.end(), other.uses_.begin(), other.uses_.end());
}

void Command::allocate_printf_buffers(const Device& device) {
  for (Printer& printer : printers_) {
    printer.buffer =
        device.root().screen().create_resource({printf_header_size + limits::printf_bytes});
    const abi::PrintfHeader header{.used = 0, .capacity = limits::printf_bytes};
    std::memcpy(printer.buffer->map(), &header, sizeof header);
    printer.buffer->flush(0, sizeof header);

    auto& launch = std::get<pipe::Launch>(steps_[printer.step]);
    const uint64_t address = printer.buffer->address();
    std::memcpy(&launch.block[printer.hidden_offset + offsetof(abi::HiddenFields, printf_buffer)],
                &address, sizeof address);
    launch.resources.push_back(printer.buffer);
  }
}

void Command::begin(const Device& device) const {
  for (const Use& use : uses_)
    if (!use.waits_for_device())
      use.place.storage->prepare(use.on_host ? nullptr : &device, use.place.box, use.access);
}

void Command::end() const {
  for (const Use& use : uses_)
    if (use.waits_for_device()) use.place.storage->prepare(nullptr, use.place.box, use.access);
  for (const Printer& printer : printers_) printer.print();
}

void Command::Printer::print() const {
  abi::PrintfHeader header{};
  buffer->invalidate(0, sizeof header);
  std::memcpy(&header, buffer->map(), sizeof header);
  const size_t size = std::min<size_t>(header.used, limits::printf_bytes);
  if (size == 0) return;
  buffer->invalidate(printf_header_size, size);
  const util::DefaultFloatMode mode;
  const std::string text =
      format_printf({buffer->map() + printf_header_size, size}, program->info.printf_strings);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace indium::core
