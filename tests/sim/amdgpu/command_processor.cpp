#include "tests/sim/amdgpu/command_processor.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/code.hpp"
#include "tests/sim/amdgpu/dispatch.hpp"
#include "tests/sim/amdgpu/registers.hpp"
#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {
namespace {

using Body = std::span<const uint32_t>;

constexpr uint32_t lone_nop = 0xffff1000;
constexpr unsigned any_length = 0x4000, chain_limit = 1 << 20;

enum Event {
  CS_PARTIAL_FLUSH = 0x07,
  CACHE_FLUSH_AND_INV_TS = 0x14,
  PIPELINESTAT_START = 0x19,
  PIPELINESTAT_STOP = 0x1a,
  BOTTOM_OF_PIPE_TS = 0x28,
  CS_DONE = 0x2f
};

uint64_t address_in(Body body, size_t index, uint64_t alignment) {
  const uint64_t address = (body[index] | uint64_t{body[index + 1]} << 32) & address_mask;
  if (address % alignment != 0) fail(hex(address), " is not aligned to ", alignment, " bytes");
  return address;
}

// CP_COHER_CNTL.
Invalidation gfx9_invalidation(uint32_t control) {
  const bool level2 = field(control, 23);
  if (level2 && !field(control, 18)) fail("L2 is invalidated without being written back");
  return {.vector = field(control, 22) != 0,
          .scalar = field(control, 27) != 0,
          .instruction = field(control, 29) != 0,
          .level2 = level2};
}

// GCR_CNTL. The vector and scalar caches are filled through GL1, so that must go with them.
Invalidation gfx10_invalidation(uint32_t control) {
  if (field(control, 0, 2) > 1 || field(control, 2, 2) != 0 || field(control, 10, 4) != 0 ||
      control >> 18 != 0)
    fail("GCR_CNTL ", hex(control), " asks for a range or a discard, which is not simulated");
  const bool level1 = field(control, 9), level2 = field(control, 14);
  if (level2 && !field(control, 15)) fail("L2 is invalidated without being written back");
  return {.vector = level1 && field(control, 8),
          .scalar = level1 && field(control, 7),
          .instruction = field(control, 0) != 0,
          .level2 = level2};
}

class CommandProcessor {
 public:
  explicit CommandProcessor(Memory& memory)
      : memory_(memory), caches_(memory.caches), code_(memory) {}

  void run(const CommandBuffer& first) {
    if (first.flushes_first) invalidate({true, true, true, true});
    std::vector<uint32_t> words = fetch(first);
    if (words != first.as_submitted) fail("a command buffer changed between submission and use");
    for (unsigned links = 0;; ++links) {
      run_packets(words);
      if (!chained_) return;
      if (links == chain_limit) fail("command buffers are chained without end");
      words = fetch(*std::exchange(chained_, std::nullopt));
    }
  }

 private:
  struct Packet {
    uint32_t opcode;
    const char* name;
    unsigned shortest, longest;  // the body, in words
    void (CommandProcessor::*run)(Body);
  };

  static const Packet& packet_of(uint32_t header) {
    using Self = CommandProcessor;
    static constexpr Packet packets[] = {
        {0x10, "NOP", 1, any_length, nullptr},
        {0x15, "DISPATCH_DIRECT", 4, 4, &Self::dispatch_direct},
        {0x16, "DISPATCH_INDIRECT", 3, 3, &Self::dispatch_indirect},
        {0x37, "WRITE_DATA", 4, any_length, &Self::write_data},
        {0x3c, "WAIT_REG_MEM", 6, 6, &Self::wait_for_memory},
        {0x3f, "INDIRECT_BUFFER", 3, 3, &Self::chain},
        {0x40, "COPY_DATA", 5, 5, &Self::copy_data},
        {0x46, "EVENT_WRITE", 1, 1, &Self::write_event},
        {0x49, "RELEASE_MEM", 7, 7, &Self::release_memory},
        {0x50, "DMA_DATA", 6, 6, &Self::transfer},
        {0x58, "ACQUIRE_MEM", 6, 7, &Self::acquire_memory},
        {0x76, "SET_SH_REG", 2, any_length, &Self::set_shader_registers},
        {0x79, "SET_UCONFIG_REG", 2, any_length, &Self::set_config_registers},
    };
    if (field(header, 30, 2) == 3 && field(header, 0) == 0 && field(header, 3, 5) == 0)
      for (const Packet& packet : packets)
        if (packet.opcode == field(header, 8, 8)) return packet;
    fail("unknown packet ", hex(header));
  }

  std::vector<uint32_t> fetch(const CommandBuffer& buffer) {
    if (buffer.address % 256 != 0) fail("a command buffer is not aligned to 256 bytes");
    if (buffer.size == 0 || buffer.size % 32 != 0 || buffer.size >= 4 << 20)
      fail("a command buffer of ", buffer.size, " bytes is not padded to eight words, or too long");
    std::vector<uint32_t> words(buffer.size / 4);
    memory_.read(Path::Packet, buffer.address, words.data(), buffer.size);
    return words;
  }

  void run_packets(Body words) {
    while (!words.empty()) {
      if (chained_) fail("packets follow a chaining INDIRECT_BUFFER");
      header_ = words[0];
      words = words.subspan(1);
      if (header_ == lone_nop) continue;
      const Packet& packet = packet_of(header_);
      const size_t length = field(header_, 16, 14) + 1;
      if (length < packet.shortest || length > packet.longest || length > words.size())
        fail(packet.name, " has the wrong length, ", length);
      run_packet(packet, words.first(length));
      words = words.subspan(length);
    }
  }

  void run_packet(const Packet& packet, Body body) {
    static const bool traced = is_traced("packets");
    if (traced) {
      std::string line = packet.name;
      for (uint32_t word : body) line += " " + hex(word);
      trace(line);
    }
    try {
      if (packet.run != nullptr) (this->*packet.run)(body);
    } catch (Error& error) {
      error.message = util::concat(packet.name, ": ", error.message);
      throw;
    }
  }

  void set_registers(uint32_t base, Body body) {
    if (body[0] >= 0x400) fail("unknown register index ", hex(body[0]));
    for (size_t i = 1; i < body.size(); ++i) registers_.set(base + (body[0] + i - 1) * 4, body[i]);
  }
  void set_shader_registers(Body body) { set_registers(0xb000, body); }
  void set_config_registers(Body body) { set_registers(0x30000, body); }

  void start(const Extent& size, uint32_t initiator) {
    if (!field(header_, 1)) fail("the header does not say that this is a compute packet");
    registers_.set(DISPATCH_INITIATOR, initiator);
    dispatch(registers_, size, memory_, code_);
  }
  void dispatch_direct(Body body) { start({body[0], body[1], body[2]}, body[3]); }
  void dispatch_indirect(Body body) {
    Extent size;
    memory_.read(Path::Packet, address_in(body, 0, 4), size.data(), sizeof size);
    start(size, body[2]);
  }

  void chain(Body body) {
    if (!field(body[2], 20) || !field(body[2], 23)) fail("a compute ring can only chain buffers");
    chained_ = {.address = address_in(body, 0, 4), .size = field(body[2], 0, 20) * uint64_t{4}};
  }

  void write_event(Body body) {
    const uint32_t event = field(body[0], 0, 6), index = field(body[0], 8, 4);
    if (event == CS_PARTIAL_FLUSH && index == 4)
      caches_.wait_for(caches_.last_step());
    else if ((event != PIPELINESTAT_START && event != PIPELINESTAT_STOP) || index != 0)
      fail("unknown event ", hex(body[0]));
  }

  void invalidate(Invalidation which) {
    caches_.invalidate(which);
    if (which.instruction) code_.forget();
  }

  // This does not wait for dispatches.
  void acquire_memory(Body body) {
    if (body.size() != (chip().generation == 9 ? 6 : 7)) fail("the wrong length for this chip");
    if (body[1] != UINT32_MAX || field(body[2], 0, 8) != 0xff || body[3] != 0 || body[4] != 0)
      fail("ranges are not simulated");
    invalidate(chip().generation == 9 ? gfx9_invalidation(body[0]) : gfx10_invalidation(body[6]));
  }

  void store(uint64_t address, const void* data, uint64_t size) {
    caches_.begin_packet_write();
    memory_.write(Path::Packet, address, data, size);
  }

  // The write comes once earlier dispatches have ended, but later packets do not wait for it.
  void release_memory(Body body) {
    const uint32_t event = field(body[0], 0, 6), index = field(body[0], 8, 4);
    const bool at_end = event == BOTTOM_OF_PIPE_TS || event == CACHE_FLUSH_AND_INV_TS;
    if (!(at_end && index == 5) && !(event == CS_DONE && index == 6))
      fail("unknown event ", hex(body[0]));
    enum { Nothing, Word, TwoWords, Clock };
    const uint32_t data = field(body[1], 29, 3);
    if (data > Clock || field(body[1], 16, 2) > 1) fail("unknown selection ", hex(body[1]));
    if (data == Nothing) return;
    const uint64_t size = data == Word ? 4 : 8;
    const uint64_t value = data == Clock ? gpu_clock() : body[4] | uint64_t{body[5]} << 32;
    released_address_ = address_in(body, 2, size);
    released_step_ = caches_.last_step();
    std::copy_n(reinterpret_cast<const std::byte*>(&value), size,
                memory_.untracked("a write", released_address_, size));
  }

  void wait_for_memory(Body body) {
    const uint32_t relation = field(body[0], 0, 3);
    if (field(body[0], 4, 4) != 1 || relation == 7) fail("only a wait for memory is simulated");
    const uint64_t address = address_in(body, 1, 4);
    if (address == released_address_) caches_.wait_for(released_step_);
    uint32_t value = 0;
    memory_.read(Path::Packet, address, &value, 4);
    value &= body[4];
    const uint32_t wanted = body[3];
    const bool holds[] = {
        true,
        value<wanted, value <= wanted, value == wanted, value != wanted, value >= wanted, value>
            wanted};
    if (!holds[relation]) fail("the ring waits for a value that no earlier packet has written");
  }

  static bool selects_memory(uint32_t selection) { return selection == 2 || selection == 5; }

  void write_data(Body body) {
    if (!selects_memory(field(body[0], 8, 4)) || field(body[0], 16))
      fail("unknown destination ", hex(body[0]));
    store(address_in(body, 1, 4), &body[3], body.subspan(3).size_bytes());
  }

  void copy_data(Body body) {
    enum { FromMemory = 1, FromLevel2 = 2, Immediate = 5, Clock = 9 };
    const uint64_t size = field(body[0], 16) ? 8 : 4;
    uint64_t value = body[1] | uint64_t{body[2]} << 32;
    switch (field(body[0], 0, 4)) {
      case FromMemory:
      case FromLevel2: memory_.read(Path::Packet, address_in(body, 1, size), &value, size); break;
      case Clock: value = gpu_clock(); break;
      case Immediate: break;
      default: fail("unknown source ", hex(body[0]));
    }
    if (!selects_memory(field(body[0], 8, 4))) fail("unknown destination ", hex(body[0]));
    store(address_in(body, 3, size), &value, size);
  }

  void transfer(Body body) {
    enum { Gds = 1, Special = 2 };
    const uint32_t source = field(body[0], 29, 2), destination = field(body[0], 20, 2);
    if (source == Gds || destination == Gds || field(body[5], 26, 4) != 0)
      fail("only memory is simulated");
    const uint64_t size = field(body[5], 0, 26);
    if (size == 0) return;
    // The special destination is nowhere, which prefetches. The special source is a word.
    if (destination == Special) return memory_.require("a prefetch", address_in(body, 1, 1), size);
    std::vector<uint32_t> data(size / 4 + 1, body[1]);
    if (source != Special) memory_.read(Path::Packet, address_in(body, 1, 1), data.data(), size);
    store(address_in(body, 3, source == Special ? 4 : 1), data.data(), size);
  }

  Memory& memory_;
  Caches& caches_;
  Code code_;
  Registers registers_;
  uint32_t header_ = 0;
  std::optional<CommandBuffer> chained_;
  uint64_t released_address_ = 0;
  uint32_t released_step_ = 0;
};

}  // namespace

void run_commands(Memory& memory, std::span<const CommandBuffer> buffers) {
  CommandProcessor processor(memory);
  for (const CommandBuffer& buffer : buffers) processor.run(buffer);
}

}  // namespace indium::sim::amdgpu
