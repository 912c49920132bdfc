// indium-doctor: says why a device is missing, or does not work.
#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdio>

#include "tools/child.hpp"
#include "tools/configuration.hpp"
#include "tools/doctor/doctor.hpp"
#include "util/text.hpp"

namespace indium::doctor {
namespace {

using tools::print;
using util::concat;

constexpr const char* usage = R"(Usage: indium-doctor [--dev FOLDER]
Says why an Indium device is missing or does not work, and what to do about it.
Run it as the user, and with the environment, of the program that has the trouble.

  --dev FOLDER  check the permissions of the GPUs' nodes in FOLDER, not in /dev
  -h, --help    show this text

The exit status is 1 if there is a problem, and 2 if the command is wrong.)";

void print_finding(std::string_view verdict, std::string_view subject, std::string_view finding) {
  constexpr size_t margin = 9;
  std::string lead(verdict);
  lead.resize(margin, ' ');
  lead += concat(subject, ": ");
  for (const std::string_view line : util::split(finding, '\n')) {
    print(concat(lead, line, '\n'));
    lead.assign(margin + 2, ' ');
  }
}

int examine(const std::string& node_folder) {
  print("Indium " INDIUM_VERSION " doctor\n");
  Report report;
  const std::string library = check_icd(report);
  check_loader(report);
  check_device_nodes(report, node_folder);
  if (!library.empty()) check_devices(report, library);
  check_cache(report);
  const unsigned count = report.problems();
  print(count == 0 ? "No problems.\n" : concat(count, count == 1 ? " problem.\n" : " problems.\n"));
  return count == 0 ? tools::Passed : tools::Failed;
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return examine("/dev");
  if (arguments.size() == 2 && arguments[0] == "--dev") return examine(arguments[1]);
  const bool asked = arguments[0] == "-h" || arguments[0] == "--help";
  std::fprintf(asked ? stdout : stderr, "%s\n", usage);
  return asked ? tools::Passed : tools::Misused;
}

}  // namespace

void Report::ok(std::string_view subject, std::string_view finding) const {
  print_finding("ok", subject, finding);
}

void Report::note(std::string_view subject, std::string_view finding) const {
  print_finding("note", subject, finding);
}

void Report::problem(std::string_view subject, std::string_view finding) {
  ++problems_;
  print_finding("PROBLEM", subject, finding);
}

std::vector<std::string> list_folder(const std::string& folder, const char* pattern) {
  std::vector<std::string> paths;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return paths;
  while (const dirent* entry = readdir(listing))
    if (fnmatch(pattern, entry->d_name, 0) == 0)
      paths.push_back(concat(folder, '/', entry->d_name));
  closedir(listing);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace indium::doctor

int main(int count, char** arguments) {
  return indium::doctor::run({arguments + 1, arguments + count});
}
