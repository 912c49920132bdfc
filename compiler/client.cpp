#include "compiler/client.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>

#include "compiler/build_info.hpp"
#include "compiler/cache.hpp"
#include "compiler/pool.hpp"
#include "util/checks.hpp"
#include "util/debug.hpp"
#include "util/debug_files.hpp"
#include "util/file.hpp"
#include "util/profile.hpp"
#include "util/thread.hpp"

namespace indium::compiler {
namespace {

using util::Debug;

// The distribution can replace LLVM without rebuilding Indium.
util::Digest installation_digest() {
  util::Writer facts;
  facts(std::string_view(build_info::source_id));
  for (std::string_view library : util::split(build_info::libraries, ':')) {
    struct stat status {};
    stat(std::string(library).c_str(), &status);
    facts(status.st_size, status.st_mtime);
  }
  return util::hash(facts.view());
}

// Only a compiler that runs can dump or check anything.
bool must_run(Job job) {
  if (job != Job::Source && util::debugging(Debug::Validate)) return true;
  if (job == Job::Link) return util::debugging(Debug::Spirv);
  return job == Job::Kernel && (util::debugging(Debug::Nir) || util::debugging(Debug::Passes) ||
                                util::debugging(Debug::Llvm) || util::debugging(Debug::Asm));
}

// One job, answered by the cache or else by a compiler.
struct Query {
  Job job;
  std::string subject;  // For INDIUM_DEBUG and profiles.
  util::Digest key;
  Urgency urgency = Urgency::Foreground;
  std::string directory = working_directory();

  template <typename... Inputs>
  Reply answer(const Inputs&... inputs) const {
    const DiskCache cache = DiskCache::from_environment();
    std::optional<Claim> claim;
    if (job == Job::Kernel && urgency == Urgency::Foreground && spare_compilers() != 0)
      claim.emplace(key);  // It may be being compiled ahead.
    const uint64_t start_ns = util::now_ns();
    if (std::optional<Reply> cached = look_up(cache)) {
      record(util::ProfileEntry::Kind::CacheHit, start_ns);
      return std::move(*cached);
    }
    if (urgency == Urgency::CacheOnly) return failure("not in the cache");
    Reply reply = compile(util::encode(inputs...), cache);
    record(urgency == Urgency::Background ? util::ProfileEntry::Kind::BackgroundCompile
                                          : util::ProfileEntry::Kind::Compile,
           start_ns);
    if (reply.ok && reply.repeatable) cache.store(key, util::encode(reply));
    return reply;
  }

 private:
  void record(util::ProfileEntry::Kind kind, uint64_t start_ns) const {
    if (!util::profiling()) return;
    util::record({.kind = kind,
                  .name = subject,
                  .track = static_cast<uint64_t>(gettid()),
                  .start_ns = start_ns,
                  .end_ns = util::now_ns()});
  }

  std::optional<Reply> look_up(const DiskCache& cache) const {
    std::optional<Reply> reply;
    if (const auto entry = must_run(job) ? std::nullopt : cache.load(key))
      reply = util::decode<Reply>(*entry);
    if (reply && !are_current(reply->includes, directory)) reply.reset();
    util::debug(Debug::Cache, reply ? "cache hit: " : "cache miss: ", subject);
    return reply;
  }

  Reply compile(util::Bytes input, const DiskCache& cache) const {
    const auto start = std::chrono::steady_clock::now();
    Reply reply = ask_compiler({build_info::source_id, directory, job, std::move(input),
                                cache.directory(), cache.size_limit()},
                               urgency);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    util::debug(Debug::Time, subject, " took ", elapsed / std::chrono::microseconds(1), " us");
    return reply;
  }
};

// Debuggers and profilers show only source that is in a file.
SourceRequest with_source_file(SourceRequest request) {
  // In a folder of its own, so that a breakpoint can name it in advance.
  const std::string folder = util::new_debug_file("program");
  mkdir(folder.c_str(), 0700);
  const std::string path = folder + "/source.cl";
  const util::File file = util::File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (file && file.write(util::bytes_of(request.text)) && path.find_first_of("\"\\\n") == path.npos)
    request.text.insert(0, util::concat("#line 1 \"", path, "\"\n"));
  request.arguments.emplace_back("-g");
  return request;
}

template <typename... Inputs>
util::Digest key_of(Job job, const Inputs&... inputs) {
  return util::hash(util::encode(build_id(), job, inputs...));
}

// `finish` makes the value from a reply's output.
template <typename T>
Result<T> result_of(auto answer, auto finish) {
  try {
    Reply reply = answer();
    if (!reply.ok) return {.log = std::move(reply.log)};
    return {true, std::move(reply.log), finish(reply.output)};
  } catch (const util::SerialError& error) {
    return {.log = failure(util::concat("the compiler's reply is damaged: ", error.what())).log};
  }
}

Result<pipe::SpirvModule> source_to_spirv(const SourceRequest& request,
                                          const std::string& directory) {
  const Query query{Job::Source, "source", key_of(Job::Source, request), Urgency::Foreground,
                    directory};
  return result_of<pipe::SpirvModule>(
      [&] { return query.answer(request); },
      [&](util::ByteView output) {
        return pipe::SpirvModule{util::decode<std::vector<uint32_t>>(output), {}, request.options};
      });
}

}  // namespace

std::string working_directory() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) != nullptr ? path : "";
}

std::string_view build_id() {
  static const auto id = [] {
    std::array<char, 16> digits;
    util::to_hex(installation_digest()).copy(digits.data(), digits.size());
    return digits;
  }();
  return {id.data(), id.size()};
}

bool is_for_debugger(const SourceRequest& request) {
  return !request.options.optimize && std::ranges::count(request.arguments, "-g") != 0;
}

Result<pipe::SpirvModule> compile_source(const SourceRequest& request,
                                         const std::string& directory) {
  const bool needs_file =
      util::debugging(Debug::Perf) || (is_for_debugger(request) && util::is_traced());
  if (!needs_file && util::checks() == 0 && !util::profiling())
    return source_to_spirv(request, directory);
  SourceRequest described = needs_file ? with_source_file(request) : request;
  described.for_checks = util::checks() != 0;
  described.keeps_text = described.for_checks || util::profiling();
  return source_to_spirv(described, directory);
}

Result<pipe::Program> link(std::vector<pipe::SpirvModule> modules, LinkKind kind) {
  const util::Digest digest = util::hash(util::encode(modules));
  const Query query{Job::Link, "link", key_of(Job::Link, digest, kind)};
  return result_of<pipe::Program>(
      [&] { return query.answer(modules, kind); },
      [&](util::ByteView output) {
        return pipe::Program{std::move(modules), util::decode<abi::ProgramInfo>(output), digest};
      });
}

KernelLayout layout_for(const abi::ProgramInfo& program, std::string_view kernel) {
  const auto found = std::ranges::find(program.kernels, kernel, &abi::KernelInfo::name);
  return {found != program.kernels.end() ? *found : abi::KernelInfo(), program.printf_strings};
}

Result<util::Bytes> compile_kernel(const pipe::Program& program, const KernelRequest& wanted,
                                   Urgency urgency) {
  KernelRequest request = wanted;
  request.wants_remarks = util::profiling();
  const Query query{Job::Kernel, "kernel " + request.kernel,
                    key_of(Job::Kernel, program.digest, request), urgency};
  return result_of<util::Bytes>(
      [&] {
        return query.answer(program.modules, request, layout_for(program.info, request.kernel));
      },
      [](util::Bytes& output) { return std::move(output); });
}

}  // namespace indium::compiler
