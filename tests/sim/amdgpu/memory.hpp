// Memory as one submission sees it. Nothing is really cached or run at once: instead each word
// remembers who used it last, and an access that hardware could get wrong is an error.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tests/sim/core/memory.hpp"
#include "tests/sim/core/scheduler.hpp"

namespace indium::sim::amdgpu {

// The way by which an access reaches memory. The first three have a cache of their own.
enum class Path : uint8_t { Vector, Scalar, Instruction, Coherent, Packet };

// A step is a dispatch, or a write by a packet. Steps are counted from 1.
struct Use {
  uint32_t step : 26;
  uint32_t bytes : 4;
  uint32_t coherent : 1;
  uint32_t by_packet : 1;
};

struct WordHistory {
  Use write, read;
};

class GpuBuffer : public Buffer {
 public:
  using Buffer::Buffer;
  WordHistory* history();

  uint64_t flags = 0;  // AMDGPU_GEM_CREATE_*
  Fence last_use;
  bool is_listed = false;  // by the running submission

 private:
  std::unique_ptr<Buffer> history_;
};

struct Invalidation {
  bool vector = false, scalar = false, instruction = false, level2 = false;
};

// Which steps have finished, and which the caches have caught up with.
class Caches {
 public:
  // The CPU may have written anything since the last submission.
  void begin_submission(uint32_t finished_step);
  void begin_dispatch(uint64_t program);
  void begin_packet_write() { ++step_; }
  void wait_for(uint32_t step);
  void invalidate(Invalidation which);

  uint32_t last_step() const { return step_; }
  // Fails if a running dispatch divides the same scratch ring differently.
  void note_scratch(uint64_t ring, uint64_t wave_size);

  // Each fails if the access races with an earlier one, and else records it.
  void note_read(Path path, uint64_t address, WordHistory& word, uint32_t bytes) const;
  void note_write(Path path, uint64_t address, WordHistory& word, uint32_t bytes,
                  bool changes) const;

 private:
  bool races(Use earlier, Path path, uint32_t bytes) const;
  void record(Use& use, Path path, uint32_t bytes) const;

  struct Level1 {
    uint32_t finished = 0, issued = 0;  // steps, at its last invalidation
  };
  Level1 level1_[3];
  Invalidation since_submission_;
  uint32_t step_ = 0, finished_ = 0;
  uint64_t program_ = 0;
  uint32_t program_since_ = 0;
  uint64_t scratch_ring_ = 0, scratch_wave_size_ = 0;
  uint32_t scratch_step_ = 0;
};

// Addresses here have 48 bits.
class Memory {
 public:
  Memory(const AddressSpace& addresses, std::span<const std::shared_ptr<GpuBuffer>> listed,
         Caches& caches);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  void read(Path path, uint64_t address, void* to, uint64_t size);
  void write(Path path, uint64_t address, const void* from, uint64_t size);
  bool can_reach(uint64_t address) const;
  // Fails unless the range can be reached.
  void require(const char* purpose, uint64_t address, uint64_t size);
  // Writable bytes of one buffer, whose use is not recorded.
  std::byte* untracked(const char* purpose, uint64_t address, uint64_t size);

  Caches& caches;

 private:
  const Mapping& mapping_at(const char* purpose, uint64_t address, uint32_t permission);

  const AddressSpace& addresses_;
  std::span<const std::shared_ptr<GpuBuffer>> listed_;
  const Mapping* recent_ = nullptr;
};

}  // namespace indium::sim::amdgpu
