#include "tests/kernels/seeded/runner.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>

#include "tests/kernels/seeded/files.hpp"
#include "tests/kernels/seeded/seeds.hpp"
#include "tests/support/catch.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

namespace fs = std::filesystem;
using util::concat;
using Compare = std::function<Verdict(const Attempt&)>;

constexpr char source_file[] = "source.cl";
constexpr char verdict_file[] = "verdict";

unsigned seconds_allowed() { return setting("GENERATOR_TIMEOUT", 120); }

fs::path new_folder() {
  std::string path = fs::temp_directory_path() / "indium-seed-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make " + path);
  return path;
}

[[noreturn]] void run_child(uint64_t seed, const fs::path& folder, const Compare& compare) {
  // Catch2's handlers would print a second report of the whole run.
  for (int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGINT, SIGTERM})
    std::signal(signal, SIG_DFL);
  alarm(seconds_allowed());
  // The compiler's process must not go on for long after this one has been stopped.
  setenv("INDIUM_COMPILE_TIME", concat(seconds_allowed()).c_str(), 0);
  setenv("INDIUM_DEBUG", "errors", 0);
  Verdict verdict;
  try {
    verdict = compare({seed, Variant::choose(seed), folder});
  } catch (const std::exception& error) {
    verdict = {Verdict::Fails, error.what()};
  }
  std::ofstream(folder / verdict_file) << static_cast<char>(verdict.kind) << verdict.reason;
  std::exit(0);
}

Verdict verdict_of(int status, const fs::path& folder) {
  if (WIFSIGNALED(status))
    return {Verdict::Fails, WTERMSIG(status) == SIGALRM
                                ? concat("no result within ", seconds_allowed(), " s")
                                : strsignal(WTERMSIG(status))};
  const std::string text = read_file(folder / verdict_file);
  if (status != 0 || text.empty())
    return {Verdict::Fails, concat("the process left with status ", WEXITSTATUS(status))};
  return {static_cast<Verdict::Kind>(text[0]), text.substr(1)};
}

class Run {
 public:
  explicit Run(std::string name) : name_(std::move(name)) {}

  void start(uint64_t seed, const Compare& compare) {
    const fs::path folder = new_folder();
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child < 0) throw std::runtime_error("cannot fork");
    if (child == 0) run_child(seed, folder, compare);
    running_[child] = {seed, folder};
  }

  void wait_until_at_most(size_t count) {
    while (running_.size() > count) {
      int status = 0;
      const pid_t child = wait(&status);
      if (child < 0) throw std::runtime_error("cannot wait for a seed's process");
      if (const auto ended = running_.extract(child)) {
        report(ended.mapped(), verdict_of(status, ended.mapped().folder));
        fs::remove_all(ended.mapped().folder);
      }
    }
  }

  void close() {
    const unsigned compared = counts_[Verdict::Agrees] + counts_[Verdict::Fails];
    std::printf("%s: %u programs compared, %u failed%s, %u passed over\n", name_.c_str(), compared,
                counts_[Verdict::Fails],
                failed_seeds_.empty() ? "" : concat(" (seeds", failed_seeds_, ")").c_str(),
                counts_[Verdict::PassedOver]);
    SKIP_UNLESS(compared > 0);
  }

 private:
  struct Child {
    uint64_t seed;
    fs::path folder;
  };

  std::string keep_source(const Child& child) const {
    if (!fs::exists(child.folder / source_file)) return "It has no source.";
    const char* chosen = std::getenv("GENERATOR_FAILURES");
    const fs::path folder = fs::absolute(chosen != nullptr ? chosen : "failed-kernels");
    std::string file = concat(name_, "-", child.seed, ".cl");
    std::ranges::replace(file, ' ', '-');
    fs::create_directories(folder);
    write_file(folder / file, read_file(child.folder / source_file));
    return "Its source is " + (folder / file).string();
  }

  void report(const Child& child, const Verdict& verdict) {
    ++counts_[verdict.kind];
    const std::string text = concat(name_, ", seed ", child.seed, ": ", verdict.reason);
    if (verdict.kind == Verdict::Agrees) {
      SUCCEED(text);
    } else if (verdict.kind == Verdict::PassedOver) {
      std::printf("%s; passed over\n", text.c_str());
    } else {
      failed_seeds_ += concat(" ", child.seed);
      FAIL_CHECK(text << "\n" << keep_source(child));
    }
  }

  std::string name_;
  std::map<pid_t, Child> running_;
  std::map<Verdict::Kind, unsigned> counts_;
  std::string failed_seeds_;
};

}  // namespace

void Attempt::record_source(const std::string& source, const std::string& options) const {
  write_file(folder / source_file,
             concat("// Options '", options, "', ", variant.description(), "\n", source));
}

void try_seeds(const std::string& name, const Compare& compare) {
  const size_t jobs = std::max<size_t>(setting("GENERATOR_JOBS", 1), 1);
  Run run(name);
  for (const uint64_t seed : chosen_seeds()) {
    run.wait_until_at_most(jobs - 1);
    run.start(seed, compare);
  }
  run.wait_until_at_most(0);
  run.close();
}

}  // namespace indium::test
