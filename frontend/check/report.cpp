#include "frontend/check/report.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>

#include "frontend/core/fork.hpp"
#include "util/checks.hpp"
#include "util/debug.hpp"

namespace indium::check {
namespace {

using util::concat;

class Reported {
 public:
  // Never destroyed, since commands may end while the process exits.
  static Reported& get() {
    static Reported& reported = *new Reported;
    return reported;
  }

  void add(const Fault& fault) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = numbers_.try_emplace(fault.title + fault.identity, totals_.size());
    if (!is_new) {
      totals_[entry->second].later += fault.count;
      return;
    }
    totals_.push_back({fault.count});
    util::log_check(util::CheckOutcome::Found);
    util::print_line(concat("fault ", totals_.size(), ", ", counted(fault.count, "time"), ", ",
                            fault.title, '\n', fault.details));
  }

 private:
  struct Total {
    uint64_t first;
    uint64_t later = 0;
  };

  Reported() {
    std::atexit([] { get().print_totals(); });
  }

  void print_totals() noexcept try {
    if (process_ != getpid()) return;
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < totals_.size(); ++index)
      if (const auto [first, later] = totals_[index]; later != 0)
        util::print_line(
            concat("fault ", index + 1, " came again: ", first + later, " times in all"));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): each has been told once.
  }

  const pid_t process_ = getpid();
  core::Mutex mutex_;
  std::map<std::string, size_t> numbers_;
  std::vector<Total> totals_;
};

std::string position_of(const abi::Site& site, const abi::Location& location) {
  return concat(table_string(site, location.file), ':', location.line,
                location.column != 0 ? concat(':', location.column) : "");
}

// The part of the line around the column, and a mark under that.
std::string quote_line(const abi::Site& site, const abi::Location& location) {
  constexpr size_t longest = 140;
  const std::string line = table_string(site, location.source);
  const size_t column = location.column - 1;
  size_t start = line.find_first_not_of(' ');
  if (start == line.npos) return "";
  const bool has_mark = column >= start && column < line.size();
  if (has_mark && column - start > longest) start = column - longest / 2;
  std::string mark;
  for (size_t at = start; has_mark && at < column; ++at)
    if ((line[at] & 0xc0) != 0x80) mark += ' ';  // One for each character of UTF-8.
  return concat("      ", line.substr(start, longest + longest / 4), '\n',
                has_mark ? concat("      ", mark, "^\n") : "");
}

}  // namespace

void report(const Fault& fault) { Reported::get().add(fault); }

void report_failure(std::string_view reason) {
  util::log_check(util::CheckOutcome::Found);
  util::print_line_once(reason);
}

std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string table_string(const abi::Site& any, uint32_t offset) {
  return offset != 0 ? util::printable(&table_entry<char>(any, offset)) : "";
}

std::string describe_site(const abi::Site& site, std::string_view event) {
  if (site.location == 0) return concat("  at no known line: ", event, '\n');
  const auto* location = &table_entry<abi::Location>(site, site.location);
  std::string text =
      concat("  ", position_of(site, *location), ": ", event, '\n', quote_line(site, *location));
  while (location->caller != 0) {
    const std::string function = table_string(site, location->function);
    location = &table_entry<abi::Location>(site, location->caller);
    text += concat("    in ", function, ", called at ", position_of(site, *location), '\n');
  }
  return text;
}

}  // namespace indium::check
