// Which devices there are, which are enabled, and whether those run a kernel. The reasons are the
// library's own, from INDIUM_DEBUG.
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "tools/child.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/doctor/platform.hpp"
#include "util/text.hpp"

namespace indium::doctor {
namespace {

using util::concat;
using Lines = std::vector<std::string>;

constexpr std::string_view disabled_mark = ": not enabled; see INDIUM_ENABLE";

// What to do when a failed trial's output holds `sign`. The first that fits is given.
struct Remedy {
  std::string_view sign;
  std::string_view advice;
};
constexpr Remedy remedies[] = {
    {"different builds", "Install the library and indium-compiler from one build."},
    {"error while loading shared libraries", "Install the library that the compiler lacks."},
    {"cannot start ", "Install Indium again, or set INDIUM_COMPILER to a working indium-compiler."},
    {"libsleef", "Install SLEEF, which is Debian's libsleef3."},
    {"spirv64-mesa3d", "Install libclc, which is Debian's libclc-N for LLVM N."},
};

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

std::string join(const Lines& lines, std::string_view separator) {
  std::string text;
  for (const std::string& line : lines) text += concat(text.empty() ? "" : separator, line);
  return text;
}

// What the library lists under one value of INDIUM_ENABLE.
struct Listing {
  Lines devices;
  Lines disabled_drivers;
  Lines remarks;
};

Listing list_devices(const std::string& library, std::vector<tools::Setting> settings) {
  settings.push_back({"INDIUM_DEBUG", "drivers"});
  const tools::Outcome outcome = tools::in_child(settings, [&] {
    for (const std::string& name : device_names(library)) tools::print("device " + name + '\n');
    return tools::Passed;
  });
  Listing listing;
  for (std::string_view line : util::split(outcome.output, '\n')) {
    strip_prefix(line, "indium: ");
    if (strip_prefix(line, "device "))
      listing.devices.emplace_back(line);
    else if (line.ends_with(disabled_mark))
      listing.disabled_drivers.emplace_back(line.substr(0, line.size() - disabled_mark.size()));
    else
      listing.remarks.emplace_back(line);
  }
  return listing;
}

void check_choice(Report& report, const Listing& offered, const Lines& enabled) {
  const char* variable = std::getenv("INDIUM_ENABLE");
  const std::string choice = variable != nullptr
                                 ? concat("it is '", variable, "'")
                                 : concat("it is unset, which means '", join(enabled, ","), "'");
  Lines mistakes = offered.remarks;
  std::erase_if(mistakes, [](const std::string& line) { return !contains(line, "INDIUM_ENABLE"); });
  if (enabled.empty()) mistakes.emplace_back("It enables no driver. Name one of those below.");
  if (mistakes.empty())
    report.ok("INDIUM_ENABLE", choice);
  else
    report.problem("INDIUM_ENABLE", concat(choice, '\n', join(mistakes, "\n")));
}

void check_driver(Report& report, const std::string& library, const std::string& driver,
                  Lines enabled) {
  const Listing own = list_devices(library, {{"INDIUM_ENABLE", driver}});
  std::string details;
  for (std::string_view remark : own.remarks) {
    strip_prefix(remark, driver + ": ");
    details += concat('\n', remark);
  }
  const std::string devices = join(own.devices, "; ");
  if (std::ranges::count(enabled, driver) == 0) {
    enabled.push_back(driver);
    report.note(driver, devices.empty()
                            ? "not enabled, and it would have no device" + details
                            : concat("not enabled, but it would offer ", devices, details,
                                     "\nSet INDIUM_ENABLE=", join(enabled, ",")));
  } else if (devices.empty()) {
    report.problem(driver, "no device" + details);
  } else {
    report.ok(driver, devices + details);
  }
}

// The cache is off, so that the compiler has to start and to accept the library's request.
void check_trial(Report& report, const std::string& library, size_t index,
                 const std::string& name) {
  const tools::Outcome trial =
      tools::in_child({{"INDIUM_CACHE_SIZE", "0"}, {"INDIUM_DEBUG", "errors,cache"}}, [&] {
        run_trial(library, index);
        return tools::Passed;
      });
  std::string compiler = "no compiler";
  Lines details;
  for (std::string_view line : util::split(trial.output, '\n')) {
    strip_prefix(line, "indium: ");
    if (strip_prefix(line, "starting "))
      compiler = line;
    else if (!line.starts_with("cache miss: ") && !contains(line, "INDIUM_ENABLE") &&
             !contains(join(details, "\n"), line))
      details.emplace_back(line);
  }
  if (trial.status == tools::Passed)
    return report.ok("kernel", concat("runs on ", name, "\nbuilt by ", compiler));
  const Remedy* remedy = std::ranges::find_if(
      remedies, [&](const Remedy& remedy) { return contains(trial.output, remedy.sign); });
  if (remedy != std::end(remedies)) details.emplace_back(remedy->advice);
  report.problem("kernel",
                 concat("fails on ", name, "\nwith ", compiler, '\n', join(details, "\n")));
}

std::string advice_for_node(const struct stat& status) {
  const group* owner = getgrgid(status.st_gid);
  constexpr mode_t group_use = S_IRGRP | S_IWGRP;
  if (owner == nullptr || status.st_gid == 0 || (status.st_mode & group_use) != group_use)
    return "Give it a group that may read and write it, and join that group.";
  return concat("Join the group '", owner->gr_name, "', then log in again.");
}

}  // namespace

// Only notes: a driver that needs such a node has no device, which is reported as the problem.
void check_device_nodes(const Report& report, const std::string& folder) {
  Lines nodes = list_folder(folder + "/dri", "renderD*");
  for (const char* pattern : {"nvidiactl", "nvidia-uvm", "nvidia[0-9]*"})
    for (const std::string& path : list_folder(folder, pattern)) nodes.push_back(path);
  if (nodes.empty()) report.note("GPU node", concat("there is none in ", folder));
  for (const std::string& path : nodes) {
    struct stat status {};
    stat(path.c_str(), &status);
    if (access(path.c_str(), R_OK | W_OK) == 0)
      report.ok("GPU node", path);
    else
      report.note("GPU node", concat("you may not open ", path, '\n', advice_for_node(status)));
  }
}

void check_devices(Report& report, const std::string& library) {
  const Lines drivers = list_devices(library, {{"INDIUM_ENABLE", ""}}).disabled_drivers;
  const Listing offered = list_devices(library, {});
  Lines enabled;
  for (const std::string& driver : drivers)
    if (std::ranges::count(offered.disabled_drivers, driver) == 0) enabled.push_back(driver);

  check_choice(report, offered, enabled);
  for (const std::string& driver : drivers) check_driver(report, library, driver, enabled);
  for (size_t index = 0; index < offered.devices.size(); ++index)
    check_trial(report, library, index, offered.devices[index]);
}

}  // namespace indium::doctor
