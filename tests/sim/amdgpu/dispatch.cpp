#include "tests/sim/amdgpu/dispatch.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "tests/sim/amdgpu/code.hpp"
#include "tests/sim/amdgpu/registers.hpp"
#include "tests/sim/amdgpu/wave.hpp"
#include "util/bytes.hpp"

namespace indium::sim::amdgpu {
namespace {

using util::align_up;
using util::divide_up;

constexpr uint64_t largest_group = 1024, largest_lds = 64 << 10;

uint64_t volume(const Extent& size) { return uint64_t{size[0]} * size[1] * size[2]; }

class Dispatch {
 public:
  Dispatch(const Registers& registers, const Extent& size, Memory& memory, Code& code)
      : registers_(registers),
        memory_(memory),
        code_(code),
        initiator_(registers[DISPATCH_INITIATOR]),
        resources1_(registers[PGM_RSRC1]),
        resources2_(registers[PGM_RSRC2]),
        lanes_(field(initiator_, 15) ? 32 : 64),
        vgprs_((field(resources1_, 0, 6) + 1) * (lanes_ == 32 ? 8 : 4)),
        shared_vgprs_(chip().generation == 10 ? field(registers[PGM_RSRC3], 0, 4) * 8 : 0),
        entry_((registers[PGM_LO] | uint64_t{registers[PGM_HI]} << 32) << 8),
        lds_(field(resources2_, 15, 9) * 128) {
    if (!field(initiator_, 0)) fail("COMPUTE_SHADER_EN is not set");
    for (unsigned axis = 0; axis < 3; ++axis) read_axis(axis, size[axis]);
    if (volume(full_) > largest_group) fail("a group of ", volume(full_), " threads is too large");
    waves_.resize(divide_up(volume(full_), lanes_));
    check_resources();
    check_scalar_inputs();
    if (field(resources2_, 0)) read_scratch();
    if (chip().generation == 11)
      memory.require("INST_PREF_SIZE prefetches", entry_, field(registers[PGM_RSRC3], 4, 6) * 128);
    for (unsigned i = 0; i < user_sgprs(); ++i) user_data_.push_back(registers.user_data(i));
  }

  void run() {
    memory_.caches.begin_dispatch(entry_);
    for (uint32_t z = first_[2]; z < end_[2]; ++z)
      for (uint32_t y = first_[1]; y < end_[1]; ++y)
        for (uint32_t x = first_[0]; x < end_[0]; ++x) run_group({x, y, z});
  }

 private:
  unsigned user_sgprs() const { return field(resources2_, 1, 5); }

  void read_axis(unsigned axis, uint32_t size) {
    const uint32_t threads = registers_[NUM_THREAD_X + axis * 4];
    full_[axis] = last_[axis] = field(threads, 0, 16);
    if (field(initiator_, 1)) last_[axis] = field(threads, 16, 16);
    if (last_[axis] == 0 || last_[axis] > full_[axis])
      fail("NUM_THREAD ", hex(threads), " gives a group an impossible size");
    first_[axis] = field(initiator_, 2) ? 0 : registers_[START_X + axis * 4];
    end_[axis] = size;
    if (field(initiator_, 5)) {
      end_[axis] = divide_up(size, full_[axis]);
      last_[axis] = (size - 1) % full_[axis] + 1;
    }
  }

  // A group that does not fit a compute unit never starts, and the ring hangs.
  void check_resources() const {
    if (lds_.size() * 4 > largest_lds) fail("LDS_SIZE asks for ", lds_.size() * 4, " bytes");
    if (vgprs_ + shared_vgprs_ > vector_register_count)
      fail("there are not ", vgprs_ + shared_vgprs_, " VGPRs");
    if (shared_vgprs_ != 0 && lanes_ == 32) fail("only a wave64 can have shared VGPRs");
    const unsigned generation = chip().generation;
    const unsigned simds = generation == 9 || field(resources1_, 29) ? 4 : 2;
    const unsigned file = (generation == 9 ? 512 : generation == 10 ? 1024 : 1536) * 32 / lanes_;
    const unsigned granule = file / 64;
    if (divide_up(waves_.size(), simds) * align_up(vgprs_, granule) > file)
      fail("a group of ", waves_.size(), " waves with ", vgprs_, " VGPRs fits no compute unit");
    const uint32_t limit = field(registers_[RESOURCE_LIMITS], 0, 10);
    if (limit != 0 && limit < waves_.size()) fail("WAVES_PER_SH is less than one group");
  }

  void check_scalar_inputs() const {
    if (user_sgprs() > 16) fail("USER_SGPR is ", user_sgprs());
    if (field(resources2_, 11, 2) == 3) fail("TIDIG_COMP_CNT is 3");
    const unsigned inputs = user_sgprs() + std::popcount(field(resources2_, 7, 4));
    if (std::string_view(chip().name) == "gfx1100" && lanes_ == 32 && inputs < 16)
      fail("gfx1100 starts a wave32 wrongly with fewer than 16 SGPR inputs; there are ", inputs);
  }

  void read_scratch() {
    const uint32_t ring = registers_[TMPRING_SIZE], waves = field(ring, 0, 12);
    const bool is_gfx11 = chip().generation == 11;
    scratch_size_ = field(ring, 12, 15) * (is_gfx11 ? 256 : 1024);
    scratch_slots_ = is_gfx11 ? waves * chip().engines : waves;
    // The slots are divided among the engines, and a group stays within one.
    if (scratch_size_ != 0 && scratch_slots_ / chip().engines < waves_.size())
      fail("TMPRING_SIZE has too few waves for one group in each shader engine");
    if (chip().generation == 9 && waves % chip().engines != 0)
      fail("TMPRING_SIZE's waves are no multiple of the shader engines");
    if (is_gfx11)
      scratch_ring_ = sign_extended((registers_[DISPATCH_SCRATCH_BASE_LO] |
                                     uint64_t{registers_[DISPATCH_SCRATCH_BASE_HI]} << 32)
                                    << 8);
  }

  void set_scalar_inputs(Wave& wave, const Extent& group, unsigned index, unsigned count) const {
    uint32_t* next = std::ranges::copy(user_data_, wave.sgprs.begin()).out;
    for (unsigned axis = 0; axis < 3; ++axis)
      if (field(resources2_, 7 + axis)) *next++ = group[axis];
    if (field(resources2_, 10))
      *next++ = count | index << 6 | (chip().generation >= 10 ? index << 20 : 0) |
                (index == 0 ? 1U << 31 : 0);
    if (!field(resources2_, 0)) return;
    // The highest slots, which a short buffer lacks.
    wave.scratch = {.size = scratch_size_,
                    .offset = (scratch_slots_ - 1 - index) * scratch_size_,
                    .ring_size = scratch_slots_ * scratch_size_};
    if (chip().generation == 11)
      wave.set_scalar_pair(flat_scratch_register, scratch_ring_ + wave.scratch.offset);
    else
      *next = wave.scratch.offset;
  }

  void set_thread_ids(Wave& wave, const Extent& size, unsigned index) const {
    const unsigned first = index * lanes_, axes = field(resources2_, 11, 2) + 1;
    const unsigned count = std::min<unsigned>(lanes_, volume(size) - first);
    wave.set_scalar_pair(exec_register, UINT64_MAX >> (64 - count));
    Extent id = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
    for (unsigned lane = 0; lane < count; ++lane) {
      if (chip().generation == 11)
        wave.vgpr(0)[lane] = id[0] | (axes > 1 ? id[1] << 10 : 0) | (axes > 2 ? id[2] << 20 : 0);
      else
        for (unsigned axis = 0; axis < axes; ++axis) wave.vgpr(axis)[lane] = id[axis];
      for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis) id[axis] = 0;
    }
  }

  void start_wave(Wave& wave) {
    wave.reset(lanes_, vgprs_ + shared_vgprs_);
    wave.first_shared_vgpr = vgprs_;
    // Only gfx9 allocates SGPRs, in blocks of 16.
    if (chip().generation == 9) wave.sgpr_count = align_up((field(resources1_, 6, 4) + 1) * 8, 16);
    wave.memory = &memory_;
    wave.lds = std::as_writable_bytes(std::span(lds_));
    wave.pc = entry_;
    wave.gl0_is_stale = false;
    wave.mode =
        field(resources1_, 12, 8) | field(resources1_, 21) << 8 | field(resources1_, 23) << 9;
  }

  void run_group(const Extent& group) {
    Extent size;
    for (unsigned axis = 0; axis < 3; ++axis)
      size[axis] = group[axis] + 1 == end_[axis] ? last_[axis] : full_[axis];
    const std::span waves(waves_.data(), divide_up(volume(size), lanes_));
    std::ranges::fill(lds_, poison_word);
    for (unsigned index = 0; index < waves.size(); ++index) {
      start_wave(waves[index]);
      set_scalar_inputs(waves[index], group, index, waves.size());
      set_thread_ids(waves[index], size, index);
    }
    try {
      run_waves(waves);
    } catch (Error& error) {
      error.message += util::concat(" of group ", group[0], ",", group[1], ",", group[2]);
      throw;
    }
  }

  // The last wave runs first, and each as far as it can, which shows a missing barrier.
  void run_waves(std::span<Wave> waves) {
    const auto any_is = [&](Wave::State state) {
      return std::ranges::any_of(waves, [&](const Wave& wave) { return wave.state == state; });
    };
    // Without FWD_PROGRESS, nothing makes a wave give way.
    const bool takes_turns = chip().generation == 9 || field(resources1_, 31);
    for (;;) {
      while (any_is(Wave::State::Running)) {
        for (auto wave = waves.rbegin(); wave != waves.rend(); ++wave) {
          do code_.run(*wave);
          while (!takes_turns && wave->state == Wave::State::Running);
        }
      }
      if (!any_is(Wave::State::AtBarrier)) return;
      for (Wave& wave : waves)
        if (wave.state == Wave::State::AtBarrier) wave.state = Wave::State::Running;
    }
  }

  const Registers& registers_;
  Memory& memory_;
  Code& code_;
  uint32_t initiator_, resources1_, resources2_;
  unsigned lanes_, vgprs_, shared_vgprs_;
  uint64_t entry_;
  Extent first_{}, end_{};  // groups
  Extent full_{}, last_{};  // threads
  uint64_t scratch_size_ = 0, scratch_slots_ = 0, scratch_ring_ = 0;
  std::vector<uint32_t> lds_, user_data_;
  std::vector<Wave> waves_;
};

}  // namespace

void dispatch(const Registers& registers, const Extent& size, Memory& memory, Code& code) {
  static const bool traced = is_traced("dispatch");
  if (traced)
    trace(util::concat("dispatch DIM_X=", hex(size[0]), " DIM_Y=", hex(size[1]),
                       " DIM_Z=", hex(size[2]), registers.describe()));
  registers.check_preamble();
  Dispatch(registers, size, memory, code).run();
}

}  // namespace indium::sim::amdgpu
