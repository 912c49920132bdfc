// The parts of the intel driver that need neither IGC nor a GPU.
#include <functional>

#include "drivers/intel/chips.hpp"
#include "drivers/intel/compiler/zebin.hpp"
#include "tests/support/catch.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

// Whether `action` throws, with `reason` in its message.
bool fails_with(std::string_view reason, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    UNSCOPED_INFO(error.what());
    return std::string_view(error.what()).find(reason) != std::string_view::npos;
  }
  return false;
}

constexpr uint32_t block_size = 1000;

KernelCode described_by(std::string_view environment, std::string_view rest = "") {
  constexpr uint32_t sources[] = {40, 16};
  KernelCode code;
  read_ze_info(util::concat("---\nversion: '1.20'\nkernels:\n- name: other\n- name: k\n"
                            "  execution_env: {simd_size: 16, ",
                            environment, "}\n  ", rest, "\n...\n"),
               "k", sources, block_size, code);
  return code;
}

TEST_CASE("chips are known by their PCI IDs, and others are refused by name") {
  CHECK(identify_chip(0x5917).generation == Generation::Gen9);
  CHECK(identify_chip(0xa7a0).generation == Generation::Gen12LP);
  CHECK(identify_chip(0x9bc4).ocloc_name == std::string("cfl"));
  CHECK(fails_with("Gemini Lake (PCI ID 3185) is not supported", [] { identify_chip(0x3185); }));
  CHECK(fails_with("DG1", [] { identify_chip(0x4905); }));
  CHECK(fails_with("this chip (PCI ID 0000)", [] { identify_chip(0); }));
}

TEST_CASE("thread IDs leave room for what a chip lacks") {
  const Topology two_slices{.slices = 2, .subslices_per_slice = 3, .units_per_subslice = 6};
  CHECK(thread_id_limit(identify_chip(0x1926), two_slices) == 2 * 4 * 8 * 8);
  const Topology smallest{.slices = 1, .subslices_per_slice = 2, .units_per_subslice = 16};
  CHECK(thread_id_limit(identify_chip(0x9a60), smallest) == 6 * 16 * 8);
}

TEST_CASE("a target survives being text") {
  for (const char* text : {"tgllp", "skl revision=6", "adlp revision=12 igc=1f2e"})
    CHECK(to_text(parse_target(text)) == text);
  for (const char* text : {"skl revision=256", "skl fast"})
    CHECK(fails_with("invalid intel target", [&] { parse_target(text); }));
}

TEST_CASE("IGC's description gives the payload and the kernel's needs") {
  const KernelCode code = described_by(
      "barrier_count: 1, slm_size: 4, grf_count: 128, require_disable_eufusion: true", R"(
  payload_arguments:
    - {arg_type: global_id_offset, offset: 0, size: 12}
    - {arg_type: local_size, offset: 12, size: 12}
    - {arg_type: arg_byvalue, offset: 32, size: 2, arg_index: 1}
  per_thread_payload_arguments:
    - {arg_type: local_id, offset: 0, size: 96}
  per_thread_memory_buffers:
    - {type: scratch, usage: single_space, size: 2048}
    - {type: global, usage: private_space, size: 100, is_simt_thread: true})");
  const auto fields = [](const Push& push) {
    return std::array<size_t, 3>{push.source, push.destination, push.size};
  };
  REQUIRE(code.pushes.size() == 2);
  CHECK(fields(code.pushes[0]) ==
        std::array<size_t, 3>{block_size + offsetof(DispatchFields, group_size), 12, 12});
  CHECK(fields(code.pushes[1]) == std::array<size_t, 3>{16, 32, 2});
  CHECK(code.cross_thread_size == 64);
  CHECK(code.local_id_size == 96);
  CHECK((code.has_barrier && code.needs_unfused_units && code.own_local_size == 4));
  CHECK(code.scratch_size == 2048);
  CHECK(code.private_size == 1600);
}

TEST_CASE("code that needs what the driver lacks is refused") {
  for (const char* entry : {"has_stack_calls: true", "grf_count: 256", "barrier_count: 2",
                            "simd_size: 1", "a_key_of_the_future: 3"})
    CHECK(fails_with(entry, [&] { described_by(entry); }));
  for (const char* entry : {
           "payload_arguments: [{arg_type: printf_buffer, size: 8}]",
           "payload_arguments: [{arg_type: arg_byvalue, size: 8, arg_index: 2}]",
           "payload_arguments: [{arg_type: arg_byvalue, size: 16}]",
           "payload_arguments: [{arg_type: arg_byvalue, size: 8, offset: 4294967295}]",
           "payload_arguments: [{arg_type: arg_bypointer, addrmode: stateful}]",
           "per_thread_payload_arguments: [{arg_type: packed_local_ids, size: 6}]",
           "per_thread_memory_buffers: [{type: scratch, slot: 1}]",
           "binding_table_indices: [{bti_value: 0}]",
       })
    CHECK(fails_with("which the intel driver lacks", [&] { described_by("", entry); }));
  for (const std::string& text : {std::string("slm_size: -1"), std::string("a: ["),
                                  "a: " + std::string(40, '[') + std::string(40, ']')})
    CHECK(fails_with("invalid YAML", [&] { described_by(text); }));
  CHECK(fails_with("ELF", [] { read_zebin(util::Bytes(100), "k", {}, 0); }));
}

}  // namespace
}  // namespace indium::intel
