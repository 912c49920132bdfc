// The way from an application to the library: the ICD file and the loader.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "tools/child.hpp"
#include "tools/configuration.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/doctor/platform.hpp"
#include "util/file.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::doctor {
namespace {

using util::concat;

constexpr std::string_view system_vendors = "/etc/OpenCL/vendors";

struct Icd {
  std::string origin;  // A file or a variable.
  std::string library;
};

struct Search {
  std::string place;
  std::vector<Icd> found;
};

bool is_folder(const std::string& path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

// The loaders drop one newline and nothing else.
Icd read_icd(const std::string& path) { return {path, util::read_system_file(path)}; }

// By ocl-icd's rules, with the Khronos loader's OCL_ICD_FILENAMES.
Search search_as_loader() {
  const std::string chosen(util::setting("OCL_ICD_VENDORS"));
  const std::string_view moved = util::setting("OPENCL_VENDOR_PATH");
  const std::string usual(moved.empty() ? system_vendors : moved);
  Search search{.place = chosen.empty() ? usual : concat("OCL_ICD_VENDORS=", chosen)};
  if (chosen.empty() || is_folder(chosen)) {
    for (const std::string& path : list_folder(chosen.empty() ? usual : chosen, "?*.icd"))
      search.found.push_back(read_icd(path));
  } else if (chosen.ends_with(".icd")) {
    const std::string in_usual = concat(usual, '/', chosen);
    search.found.push_back(read_icd(access(in_usual.c_str(), F_OK) == 0 ? in_usual : chosen));
  } else {
    search.found.push_back({"OCL_ICD_VENDORS", chosen});
  }
  for (const std::string_view library : util::split(util::setting("OCL_ICD_FILENAMES"), ':'))
    search.found.push_back({"OCL_ICD_FILENAMES", std::string(library)});
  return search;
}

bool is_indium(const Icd& icd) {
  return icd.library.find("libIndiumOpenCL") != std::string::npos ||
         icd.origin.ends_with("/indium.icd");
}

std::string advice_for_absent_icd() {
  const std::string installed = INDIUM_ICD_DIRECTORY "/indium.icd";
  if (access(installed.c_str(), F_OK) != 0)
    return "Install Indium, or set OCL_ICD_VENDORS to the folder that holds its indium.icd.";
  if (INDIUM_ICD_DIRECTORY == system_vendors)
    return "Unset the variable, so that the loader reads " + installed + '.';
  return concat("Link ", installed,
                " into that folder, or set OCL_ICD_VENDORS=", INDIUM_ICD_DIRECTORY);
}

bool check_library(Report& report, const Icd& icd) {
  if (icd.library.empty()) {
    const bool opens = static_cast<bool>(util::File::open(icd.origin, O_RDONLY));
    const std::string reason = opens ? "it is empty" : util::last_error();
    report.problem("ICD file", concat("cannot read ", icd.origin, ": ", reason,
                                      "\nIt must name the library, and be readable by all."));
    return false;
  }
  report.ok("ICD file", icd.origin);
  const tools::Outcome loaded = tools::in_child({}, [&] {
    load_library(icd.library);
    return tools::Passed;
  });
  if (loaded.status == tools::Passed)
    report.ok("library", icd.library);
  else
    report.problem("library", concat(icd.library, " does not load\n", loaded.output,
                                     "\nInstall what is missing, or correct ", icd.origin, '.'));
  return loaded.status == tools::Passed;
}

}  // namespace

std::string check_icd(Report& report) {
  Search search = search_as_loader();
  std::erase_if(search.found, [](const Icd& icd) { return !is_indium(icd); });
  if (search.found.empty())
    report.problem("ICD file",
                   concat("none in ", search.place, " names Indium\n", advice_for_absent_icd()));
  std::vector<std::string> libraries;
  for (const Icd& icd : search.found)
    if (check_library(report, icd)) libraries.push_back(icd.library);
  if (libraries.size() > 1)
    report.note("ICD file", "Indium is listed more than once; the checks below use the first");
  return libraries.empty() ? "" : libraries.front();
}

void check_loader(Report& report) {
  const tools::Outcome listed = tools::in_child({{"INDIUM_DEBUG", ""}}, [] {
    const std::vector<std::string> names = loader_platform_names();
    std::string line = names.empty() ? "no platform" : "";
    for (const std::string& name : names) line += concat(line.empty() ? "" : ", ", name);
    tools::print(concat("libOpenCL.so.1 offers ", line, '\n'));
    return std::ranges::count(names, "Indium") != 0 ? tools::Passed : tools::Absent;
  });
  if (listed.status == tools::Passed)
    report.ok("loader", listed.output);
  else if (listed.status == tools::Absent)
    report.problem("loader", "it does not offer Indium\n" + listed.output);
  else if (listed.output.find("libOpenCL.so.1") != std::string::npos)
    report.problem("loader", listed.output + "Install one, such as Debian's ocl-icd-libopencl1.");
  else
    report.problem("loader", concat("listing the platforms ends the process\n", listed.output,
                                    "\nOne of the ICDs may be broken. To try one alone, set "
                                    "OCL_ICD_VENDORS to its file."));
}

}  // namespace indium::doctor
