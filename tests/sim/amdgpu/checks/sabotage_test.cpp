// Breaks our driver's submissions on purpose, each in a process of its own, and expects the
// simulator to say what is wrong.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/api/fixture.hpp"
#include "tests/sim/amdgpu/checks/saboteur.hpp"
#include "tests/sim/amdgpu/checks/twin.hpp"

namespace indium::test {
namespace {

constexpr size_t dispatches = 3;

// In one submission: the twin's two runs, then one on another buffer.
bool run_twin() {
  const Program program(R"(
    #define SYNCHRONIZE barrier(CLK_LOCAL_MEM_FENCE)
    kernel void twin(global uint* data) {
      local uint tile[512];
      uint thread = get_local_id(1) * 64 + get_local_id(0);
      uint group = get_group_id(1) * 3 + get_group_id(0);)" +
                        twin::body + "}");
  const Kernel kernel = program.kernel("twin");
  const Buffer<uint32_t> data(twin::input()), other(twin::input());
  const size_t local[] = {twin::group_x, twin::group_y};
  const size_t global[] = {local[0] * twin::groups_x, local[1] * twin::groups_y};
  // Launches share a submission once they are known to be short.
  kernel.run({{global[0], global[1]}, {local[0], local[1]}}, other);
  const cl_command_queue only = queue();
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &only, nullptr, nullptr);
  for (const auto* buffer : {&data, &data, &other}) {
    kernel.set_args(*buffer);
    check(NEW_EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, kernel, 2, nullptr,
                                                   global, local, 0, nullptr, nullptr, nullptr));
  }
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  check(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, NO_EVENTS));
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
  return data.read() == twin::output();
}

enum Register : uint32_t {
  NUM_THREAD_X = 0xb81c,
  PGM_LO = 0xb830,
  PGM_HI = 0xb834,
  PGM_RSRC1 = 0xb848,
  PGM_RSRC2 = 0xb84c,
  STATIC_THREAD_MGMT_SE2 = 0xb864,
  RESOURCE_LIMITS = 0xb854,
  TMPRING_SIZE = 0xb860,
  PGM_RSRC3 = 0xb8a0,
  USER_DATA_0 = 0xb900,
};

enum Chips { gfx9 = 1, gfx10 = 2, gfx11 = 4, any_chip = 7 };

Chips chip() {
  const char* setting = getenv("INDIUM_SIM_CHIP");
  const std::string name = setting != nullptr ? setting : "";
  return name == "gfx900" ? gfx9 : name == "gfx1030" ? gfx10 : gfx11;
}

uint32_t by_chip(uint32_t on_gfx9, uint32_t on_gfx10, uint32_t on_gfx11) {
  return chip() == gfx9 ? on_gfx9 : chip() == gfx10 ? on_gfx10 : on_gfx11;
}

using S = Submission&;

void change(S s, uint32_t address, uint32_t cleared, uint32_t added = 0) {
  for (uint32_t* value : s.values(address)) *value = (*value & ~cleared) + added;
}

void change_initiator(S s, uint32_t flipped) {
  for (Packet packet : s.packets(DISPATCH_DIRECT)) packet[4] ^= flipped;
}

// The packets of a kind that lie between dispatch `index` and the next.
void drop_after(S s, size_t index, Opcode opcode) {
  const std::vector<Packet> all = s.packets(DISPATCH_DIRECT);
  for (Packet packet : s.packets(opcode))
    if (packet.data() > all[index].data() && packet.data() < all[index + 1].data()) s.drop(packet);
}

void spare_cache(S s, uint32_t gfx9_bit, uint32_t later_bit) {
  for (Packet packet : s.packets(ACQUIRE_MEM))
    chip() == gfx9 ? packet[1] &= ~gfx9_bit : packet[7] &= ~later_bit;
}

uint64_t code_address(S s) {
  return (*s.values(PGM_LO)[0] | uint64_t{*s.values(PGM_HI)[0]} << 32) << 8;
}

// Before gfx11 the scratch descriptor comes first.
uint32_t arguments_register() { return USER_DATA_0 + by_chip(16, 16, 0); }

uint64_t arguments_address(S s) {
  return *s.values(arguments_register())[0] | uint64_t{*s.values(arguments_register() + 4)[0]}
                                                  << 32;
}

void pass_cpu_pointer(S s) {
  static uint64_t arguments[64];
  const auto address = reinterpret_cast<uint64_t>(arguments);
  change(s, arguments_register(), UINT32_MAX, address);
  change(s, arguments_register() + 4, UINT32_MAX, address >> 32);
}

void resize_scratch_in_use(S s) {
  drop_after(s, 1, EVENT_WRITE);
  // The packets that set the last dispatch's limits make room for the change.
  const uint32_t ring = *s.values(TMPRING_SIZE).back();
  uint32_t* limits = s.values(RESOURCE_LIMITS).back();
  limits[-1] = (TMPRING_SIZE - 0xb000) / 4;
  limits[0] = (ring & ~0xfffU) + 0x1000 + (ring & 0xfff) / 8 * 4;
}

uint32_t s_endpgm() { return by_chip(0xbf810000, 0xbf810000, 0xbfb00000); }

void run_code_at_end(S s) {
  std::vector<uint32_t> code(63, 0xbf800000);  // s_nop
  code.push_back(s_endpgm());
  s.replace_code(code, 4096 - 256);
}

void load_without_wait(S s) {
  s.replace_code({0x7e000280,                                      // v_mov_b32 v0, 0
                  by_chip(0xd86c0000, 0xd8d80000, 0xd8d80000), 0,  // ds_read_b32 v0, v0
                  0x7e020300,                                      // v_mov_b32 v1, v0
                  s_endpgm()});
}

void overwrite_lane_mask(S s) {
  change_initiator(s, 0x8000);
  s.replace_code({0xd5010000, 0x00020100,  // v_cndmask_b32 v0, v0, v0, s[0:1]
                  0xbe800180,              // s_mov_b64 s[0:1], 0
                  0xbe820100,              // s_mov_b64 s[2:3], s[0:1]
                  s_endpgm()});
}

void load_from_below_scratch(S s) {
  s.replace_code({0x7e0002c4,            // v_mov_b32 v0, -4
                  0xdc510008, 0xfc0000,  // scratch_load_b32 v0, v0, off offset:8
                  s_endpgm()});
}

void load_from_below_lds(S s) {
  s.replace_code({0x7e0002c4,              // v_mov_b32 v0, -4
                  0x7e0202ff, 0x1fffffff,  // v_mov_b32 v1, 0x1fffffff
                  0xdc500008, 0x7c0000,    // flat_load_b32 v0, v[0:1] offset:8
                  s_endpgm()});
}

struct Sabotage {
  const char* name;
  const char* complaint;
  void (*damage)(S);
  int chips = any_chip;
};

const Sabotage sabotages[] = {
    {"no wait between dispatches", "may still be running",
     [](S s) { drop_after(s, 0, EVENT_WRITE); }},
    {"no invalidation between dispatches", "stale in the vector cache",
     [](S s) { drop_after(s, 0, ACQUIRE_MEM); }},
    {"no invalidation at the start", "has not been invalidated",
     [](S s) { s.drop(s.packets(ACQUIRE_MEM)[0]); }},
    {"a stale instruction cache", "instruction cache has not",
     [](S s) { spare_cache(s, 1 << 29, 1); }},
    {"a stale scalar cache", "scalar cache has not", [](S s) { spare_cache(s, 1 << 27, 1 << 7); }},
    {"a stale vector cache or GL1", "cache has not", [](S s) { spare_cache(s, 1 << 22, 1 << 9); }},
    {"a stale L2", "L2 cache has not", [](S s) { spare_cache(s, 1 << 23, 1 << 14); }},

    {"unlisted code", "does not list", [](S s) { s.unlist(code_address(s)); }},
    {"unlisted arguments", "does not list", [](S s) { s.unlist(arguments_address(s)); }},
    {"code freed early", "not mapped",
     [](S s) { s.afterwards = [&s] { s.unmap(code_address(s)); }; }},
    {"commands reused early", "changed between",
     [](S s) { s.afterwards = [&s] { change_initiator(s, 1); }; }},
    {"a CPU pointer", "not mapped", pass_cpu_pointer},
    {"a pointer cut to 48 bits", "not sign-extended",
     [](S s) { change(s, arguments_register() + 4, 0xffff0000); }},
    {"sign bits in PGM_HI", "reserved bits", [](S s) { change(s, PGM_HI, 0, 0xffff00); }},

    {"an unknown packet", "unknown packet", [](S s) { s.packets(EVENT_WRITE)[0][0] |= 0xff00; }},
    {"a packet of the wrong length", "wrong length",
     [](S s) { s.packets(EVENT_WRITE)[0][0] += 1 << 16; }},
    {"a graphics dispatch", "compute packet", [](S s) { s.packets(DISPATCH_DIRECT)[0][0] &= ~2U; }},
    {"no padding", "not padded", [](S s) { s.commands.ib_bytes -= 4; }},
    {"unaligned commands", "not aligned", [](S s) { s.commands.va_start += 32; }},
    {"a short preamble", "START_X has not been set", [](S s) { s.drop(s.packets(SET_SH_REG)[0]); }},
    {"an idle engine", "no compute unit",
     [](S s) { change(s, STATIC_THREAD_MGMT_SE2, UINT32_MAX); }},

    {"the descriptor's LDS size", "LDS_SIZE gives 0",
     [](S s) { change(s, PGM_RSRC2, 0x1ff << 15); }},
    {"LDS short by a block", "LDS_SIZE gives", [](S s) { change(s, PGM_RSRC2, 0, -(1 << 15)); }},
    {"too much LDS", "LDS_SIZE asks", [](S s) { change(s, PGM_RSRC2, 0x1ff << 15, 129 << 15); }},
    {"too few VGPRs", "gives only", [](S s) { change(s, PGM_RSRC1, 0x3f); }},
    {"too few SGPR inputs", "fewer than 16", [](S s) { change(s, PGM_RSRC2, 0x3e, 2 << 1); },
     gfx11},
    {"the wrong wave size", "DISPATCH_DIRECT: ", [](S s) { change_initiator(s, 0x8000); }},
    {"too large a group", "too large", [](S s) { change(s, NUM_THREAD_X, UINT32_MAX, 1024); }},
    {"a group that fits nowhere", "fits no compute unit",
     [](S s) {
       change(s, NUM_THREAD_X, UINT32_MAX, 512);
       change(s, PGM_RSRC1, 0x3f, 31);
     }},
    {"empty partial groups", "impossible size", [](S s) { change_initiator(s, 2); }},

    {"no scratch", "without SCRATCH_EN", [](S s) { change(s, TMPRING_SIZE, ~0xfffU); }},
    {"short scratch slots", "WAVESIZE gives",
     [](S s) { change(s, TMPRING_SIZE, ~0xfffU, 16 << 12); }},
    {"a short scratch ring", "the scratch ring", [](S s) { change(s, TMPRING_SIZE, 0xfff, 4092); }},
    {"too few scratch slots", "too few waves", [](S s) { change(s, TMPRING_SIZE, 0xfff, 1); }},
    {"scratch resized in use", "WAVESIZE changed", resize_scratch_in_use},
    {"the wrong scratch stride", "INDEX_STRIDE", [](S s) { change(s, USER_DATA_0 + 12, 3 << 21); },
     gfx9 | gfx10},

    {"code without padding", "prefetch", run_code_at_end, gfx10 | gfx11},
    {"a long first prefetch", "INST_PREF_SIZE",
     [](S s) {
       s.replace_code({s_endpgm()});
       change(s, PGM_RSRC3, 0x3f0, 0x3f0);
     },
     gfx11},
    {"an unknown instruction", "unknown instruction", [](S s) { s.replace_code({UINT32_MAX}); }},
    {"a trap", "no handler",
     [](S s) { s.replace_code({by_chip(0xbf920002, 0xbf920002, 0xbf900002)}); }},
    {"an endless loop", "watchdog",
     [](S s) { s.replace_code({by_chip(0xbf82ffff, 0xbf82ffff, 0xbfa0ffff)}); }},
    {"no s_waitcnt", "without waiting", load_without_wait},
    {"a negative scratch register", "negative base", load_from_below_scratch, gfx11},
    {"a flat register outside LDS", "aperture", load_from_below_lds, gfx11},
    {"the mask-write hazard", "mask-write hazard", overwrite_lane_mask, gfx11},
    // Newer disassemblers take it for the half that the hardware does.
    {"v_add_f16 of v128", "cannot reach", [](S s) { s.replace_code({0x64000180}); },
     LLVM_MAJOR < 22 ? gfx11 : 0},
};

struct Outcome {
  int status;
  std::string errors;
};

// The child has its own folder, so that the errors which we ask for do not fail scripts/sim.
Outcome run_in_child(void (*damage)(S)) {
  REQUIRE(getenv("INDIUM_SIM_DIR") != nullptr);
  std::string folder = std::string(getenv("INDIUM_SIM_DIR")) + "/XXXXXX";
  REQUIRE(mkdtemp(folder.data()) != nullptr);
  const pid_t child = fork();
  if (child == 0) {
    setenv("INDIUM_SIM_DIR", folder.c_str(), 1);
    setenv("INDIUM_SIM_DELAY", "10000", 1);
    setenv("INDIUM_SIM_INSTRUCTION_NS", "1", 1);
    setenv("INDIUM_SIM_WATCHDOG", "1000000", 1);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    sabotage(dispatches, damage);
    _exit([]() noexcept { return run_twin() ? EXIT_SUCCESS : EXIT_FAILURE; }());
  }
  int status = 0;
  waitpid(child, &status, 0);
  char errors[1024] = "";
  if (FILE* file = fopen((folder + "/errors").c_str(), "r")) {
    errors[fread(errors, 1, sizeof errors - 1, file)] = '\0';
    fclose(file);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, errors};
}

TEST_CASE("an intercepted submission is right while it is left alone") {
  const Outcome outcome = run_in_child([](S) {});
  CHECK(outcome.errors.empty());
  CHECK(outcome.status == 0);
}

TEST_CASE("the simulator catches each broken submission") {
  for (const Sabotage& sabotage : sabotages) {
    if ((sabotage.chips & chip()) == 0) continue;
    const Outcome outcome = run_in_child(sabotage.damage);
    INFO(sabotage.name << ": " << outcome.errors);
    CHECK((outcome.status == 99 && outcome.errors.find(sabotage.complaint) != std::string::npos));
  }
}

// For the comparison with RADV. It is hidden because the other tests' children must be the first
// to use OpenCL.
TEST_CASE("the twin dispatch", "[.twin]") { CHECK(run_twin()); }

}  // namespace
}  // namespace indium::test
