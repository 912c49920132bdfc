// The steps from an application to a running kernel. Each check prints what it finds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace indium::doctor {

// A finding's first line says what is so. Further lines give details and what to do.
class Report {
 public:
  void ok(std::string_view subject, std::string_view finding) const;
  // For what may well be as the user wants it.
  void note(std::string_view subject, std::string_view finding) const;
  void problem(std::string_view subject, std::string_view finding);

  unsigned problems() const { return problems_; }

 private:
  unsigned problems_ = 0;
};

// Returns the library that the loader will open, or nothing if there is none that loads.
std::string check_icd(Report& report);
void check_loader(Report& report);

void check_device_nodes(const Report& report, const std::string& folder);
// Builds and runs a kernel on each enabled device, and so checks the compiler too.
void check_devices(Report& report, const std::string& library);

void check_cache(Report& report);

// The paths in `folder` that match a shell pattern, sorted.
std::vector<std::string> list_folder(const std::string& folder, const char* pattern);

}  // namespace indium::doctor
