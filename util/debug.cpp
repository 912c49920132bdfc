#include "util/debug.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace indium::util {
namespace {

struct Topic {
  Debug topic;
  std::string_view name;
  std::string_view description;
};

constexpr Topic topics[] = {
    {Debug::Errors, "errors", "why an OpenCL call failed"},
    {Debug::Drivers, "drivers", "why a driver or device is absent"},
    {Debug::Cache, "cache", "cache hits and misses, and compiler starts"},
    {Debug::Time, "time", "compile times"},
    {Debug::Spirv, "spirv", "each program's SPIR-V"},
    {Debug::Nir, "nir", "each kernel's final nir-lite"},
    {Debug::Passes, "passes", "nir-lite after every pass that changed it"},
    {Debug::Llvm, "llvm", "each kernel's optimised LLVM IR"},
    {Debug::Asm, "asm", "each kernel's assembly"},
    {Debug::Validate, "validate", "check nir-lite after every pass"},
    {Debug::Perf, "perf", "give kernels symbols and source lines, for profilers and debuggers"},
    {Debug::Perf, "gdb", "the same"},
};

unsigned bit(Debug topic) { return 1U << static_cast<unsigned>(topic); }

void print_help() {
  print_line("INDIUM_DEBUG is a comma-separated list of:");
  for (const Topic& topic : topics)
    print_line(
        concat("  ", topic.name, std::string(10 - topic.name.size(), ' '), topic.description));
}

unsigned read_topics() {
  const char* list = std::getenv("INDIUM_DEBUG");
  unsigned enabled = 0;
  for (std::string_view name : split(list != nullptr ? list : "", ',')) {
    const Topic* found = std::ranges::find(topics, name, &Topic::name);
    if (found != std::end(topics))
      enabled |= bit(found->topic);
    else if (name == "help")
      print_help();
    else
      print_line(concat("unknown INDIUM_DEBUG topic '", name, "'; 'help' lists them"));
  }
  return enabled;
}

}  // namespace

bool debugging(Debug topic) {
  static const unsigned enabled = read_topics();
  return (enabled & bit(topic)) != 0;
}

void print_line(std::string_view text) {
  // One write, so that threads do not interleave.
  const std::string line = concat("indium: ", text, '\n');
  std::fwrite(line.data(), 1, line.size(), stderr);
}

// A table without a lock survives a fork. Once it is crowded, a line may be printed again.
void print_line_once(std::string_view text) {
  constexpr size_t slots = 4096, probes = 8;
  static std::atomic<size_t> printed[slots];
  const size_t hash = std::max<size_t>(std::hash<std::string_view>()(text), 1);
  for (size_t probe = 0; probe < probes; ++probe) {
    size_t found = 0;
    if (printed[(hash + probe) % slots].compare_exchange_strong(found, hash)) break;
    if (found == hash) return;
  }
  print_line(text);
}

}  // namespace indium::util
