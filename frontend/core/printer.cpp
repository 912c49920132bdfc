#include "frontend/core/printer.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "frontend/core/limits.hpp"
#include "frontend/core/printf.hpp"
#include "util/debug.hpp"
#include "util/float_mode.hpp"

namespace indium::core {

Printer::Printer(const Device& device, PrintfBuffers& buffers, pipe::Launch& launch,
                 uint32_t hidden_offset, std::shared_ptr<const pipe::Program> program)
    : PrintfSink{serve_kernel}, device_(device), buffers_(buffers), program_(std::move(program)) {
  auto address = reinterpret_cast<uint64_t>(static_cast<abi::PrintfSink*>(this));
  if (!device.caps().prints_through_host) {
    buffer_ = buffers.take(device);
    launch.resources.push_back(buffer_);
    address = buffer_->address();
  }
  std::memcpy(&launch.block[hidden_offset + offsetof(abi::HiddenFields, printf_buffer)], &address,
              sizeof address);
}

uint64_t Printer::serve_kernel(const abi::PrintfSink* sink, uint64_t request,
                               uint64_t argument) noexcept {
  const Printer& printer = *static_cast<const Printer*>(sink);
  try {
    if (request == Allocate) return reinterpret_cast<uint64_t>(new std::byte[argument]);
    const std::unique_ptr<std::byte[]> record(reinterpret_cast<std::byte*>(argument));
    uint32_t size = 0;
    std::memcpy(&size, record.get(), sizeof size);
    printer.print({record.get(), size});
  } catch (const std::bad_alloc&) {
    printer.lacked_memory_ = true;
  }
  return 0;
}

void Printer::print(util::ByteView records) const {
  const util::DefaultFloatMode mode;
  const std::string text = format_printf(records, program_->info.printf_strings);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void Printer::finish() {
  abi::PrintfHeader header{};
  if (buffer_) {
    buffer_->invalidate(0, sizeof header);
    std::memcpy(&header, buffer_->map(), sizeof header);
  }
  if (const size_t size = std::min<size_t>(header.used, limits::printf_bytes)) {
    buffer_->invalidate(sizeof header, size);
    print({buffer_->map() + sizeof header, size});
  }
  std::fflush(stdout);
  if (buffer_) buffers_.give_back(device_, std::move(buffer_), header.used);
  if (lacked_memory_) throw std::bad_alloc();
  if (header.used > limits::printf_bytes)
    util::print_line_once(util::concat("printf output was lost: one launch has room for ",
                                       limits::printf_bytes >> 20, " MiB on this device"));
}

}  // namespace indium::core
