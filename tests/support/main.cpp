#if INDIUM_CATCH2_VERSION >= 3
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using Listener = Catch::TestEventListenerBase;
#endif

#include <cstdio>
#include <map>

#include "tests/support/skip.hpp"

namespace {

std::string current_case;
size_t cases_started = 0;
// By the name of the case, which runs once for each of its sections and generated values.
std::map<std::string, std::string> unmet_needs;

struct CaseTracker : Listener {
  using Listener::Listener;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    Listener::testCaseStarting(info);
    current_case = info.name;
    ++cases_started;
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(CaseTracker)

void indium::test::record_skip(const char* need) { unmet_needs.emplace(current_case, need); }

int main(int argc, char** argv) {
  const int status = Catch::Session().run(argc, argv);
  // scripts/tally counts these lines.
  for (const auto& [name, need] : unmet_needs)
    std::printf("SKIPPED: %s: needs %s\n", name.c_str(), need.c_str());
  constexpr int skipped_status = 77;  // Meson's convention.
  const bool skipped_all = cases_started != 0 && unmet_needs.size() == cases_started;
  return status == 0 && skipped_all ? skipped_status : status;
}
