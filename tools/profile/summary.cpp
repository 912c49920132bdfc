#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <set>

#include "tools/profile/profile.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

using util::concat;
using util::ProfileEntry;
using Kind = ProfileEntry::Kind;

struct Row {
  std::string name;
  uint64_t count = 0;
  uint64_t hits = 0;
  uint64_t ns = 0;
  uint64_t longest_ns = 0;
  uint64_t amount = 0;
  // The least time that a work-item has taken, and the remarks on the variant that ran then.
  double best_ns = HUGE_VAL;
  std::string remarks = {};
};

class Table {
 public:
  Row& add(const std::string& name, uint64_t ns, uint64_t amount = 0) {
    Row& row = rows_.try_emplace(name, Row{name}).first->second;
    ++row.count;
    row.ns += ns;
    row.longest_ns = std::max(row.longest_ns, ns);
    row.amount += amount;
    total_ns += ns;
    return row;
  }

  std::vector<const Row*> by_time() const {
    std::vector<const Row*> rows;
    for (const auto& [name, row] : rows_) rows.push_back(&row);
    std::ranges::stable_sort(rows, std::greater(), &Row::ns);
    return rows;
  }

  uint64_t total_ns = 0;

 private:
  std::map<std::string, Row> rows_;
};

std::string decimal(double number, int digits) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", digits, number);
  return text;
}

std::string duration(uint64_t ns) {
  const auto time = static_cast<double>(ns);
  if (time >= 1e9) return decimal(time / 1e9, 2) + " s";
  return time >= 1e6 ? decimal(time / 1e6, 2) + " ms" : decimal(time / 1e3, 1) + " us";
}

double ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

std::string line(std::initializer_list<std::string> figures, const std::string& name) {
  constexpr size_t width = 12;
  std::string text;
  for (const std::string& figure : figures)
    text += std::string(width - std::min(figure.size(), width - 1), ' ') + figure;
  return concat(text, "  ", name, '\n');
}

class Summary {
 public:
  explicit Summary(Entries entries) {
    std::set<std::string> devices;
    for (const ProfileEntry& entry : entries)
      if (entry.kind == Kind::Kernel) devices.insert(entry.text);
    has_several_devices_ = devices.size() > 1;
    if (devices.size() == 1) device_ = " on " + util::printable(*devices.begin());
    for (const ProfileEntry& entry : entries) add(entry);
  }

  std::string text(size_t most_kernels) const {
    return concat(kernel_table(), transfer_table(), compile_table(), remarks(most_kernels));
  }

 private:
  // What is known of a kernel in one process.
  struct Code {
    std::string remarks;
    std::string resources;
    std::vector<const ProfileEntry*> awaited;  // The compiles since its last launch.
  };

  void add(const ProfileEntry& entry) {
    const uint64_t ns = entry.end_ns - entry.start_ns;
    const std::string name = util::printable(entry.name);
    const auto code = [&](std::string_view prefix = "kernel ") -> Code& {
      return code_[{entry.process, concat(prefix, entry.name)}];
    };
    switch (entry.kind) {
      case Kind::Kernel: return add_launch(entry, code());
      case Kind::Transfer: transfers_.add(name, ns, entry.amount); break;
      case Kind::Compile:
        code("").awaited.push_back(&entry);
        compiles_.add(name, ns);
        break;
      case Kind::BackgroundCompile: compiles_.add(name + ", in the background", ns); break;
      case Kind::CacheHit: ++compiles_.add(name, ns).hits; break;
      case Kind::Remarks: code().remarks = entry.text; break;
      case Kind::Resources: code().resources = entry.text; break;
      default: break;
    }
  }

  // A launch may have to wait for its code after it has started.
  void add_launch(const ProfileEntry& launch, Code& code) {
    uint64_t ns = launch.end_ns - launch.start_ns;
    for (const ProfileEntry* compile : code.awaited)
      if (compile->start_ns >= launch.start_ns)
        ns -= std::min(ns, compile->end_ns - compile->start_ns);
    code.awaited.clear();
    const std::string name = concat(launch.name, has_several_devices_ ? " on " + launch.text : "");
    Row& row = kernels_.add(util::printable(name), ns, launch.amount);
    if (ratio(ns, launch.amount) > row.best_ns) return;
    row.best_ns = ratio(ns, launch.amount);
    row.remarks = code.resources + code.remarks;
  }

  std::string kernel_table() const {
    std::string text;
    for (const Row* row : kernels_.by_time())
      text += line({duration(row->ns), decimal(100 * ratio(row->ns, kernels_.total_ns), 1) + '%',
                    concat(row->count), duration(row->ns / row->count), duration(row->longest_ns),
                    concat(row->amount / row->count)},
                   row->name);
    if (text.empty()) return "";
    return concat("\nKernels", device_, ": ", duration(kernels_.total_ns), '\n',
                  line({"time", "share", "launches", "mean", "longest", "work-items"}, "kernel"),
                  text);
  }

  std::string transfer_table() const {
    std::string text;
    for (const Row* row : transfers_.by_time()) {
      // A mapping need not copy anything.
      const bool copies = row->name.find("Map") == std::string::npos &&
                          row->name.find("Unmap") == std::string::npos;
      text += line({duration(row->ns), concat(row->count), concat(row->amount),
                    copies ? decimal(ratio(row->amount, row->ns), 2) : "-"},
                   row->name);
    }
    if (text.empty()) return "";
    return concat("\nTransfers: ", duration(transfers_.total_ns), '\n',
                  line({"time", "commands", "bytes", "GB/s"}, "call"), text);
  }

  std::string compile_table() const {
    constexpr size_t most_rows = 10;
    std::string text;
    const std::vector<const Row*> rows = compiles_.by_time();
    for (const Row* row : std::span(rows).first(std::min(rows.size(), most_rows)))
      text +=
          line({duration(row->ns), concat(row->count - row->hits), concat(row->hits)}, row->name);
    if (rows.size() > most_rows)
      text += concat("  and ", rows.size() - most_rows, " shorter ones\n");
    if (text.empty()) return "";
    return concat("\nCompiles: ", duration(compiles_.total_ns), '\n',
                  line({"time", "compiled", "cached"}, "step"), text);
  }

  // Of the fastest variant, which a longer run would spend its time in.
  std::string remarks(size_t most_kernels) const {
    constexpr double least_share = 0.01;
    std::string text;
    const std::vector<const Row*> rows = kernels_.by_time();
    for (const Row* row : std::span(rows).first(std::min(rows.size(), most_kernels))) {
      if (ratio(row->ns, kernels_.total_ns) < least_share) break;
      text += concat("\nWhat the compiler made of ", row->name, ":\n");
      for (const std::string_view each : util::split(row->remarks, '\n'))
        text += concat("  ", util::printable(each), '\n');
    }
    return text;
  }

  Table kernels_, transfers_, compiles_;
  std::map<std::pair<uint64_t, std::string>, Code> code_;
  std::string device_;
  bool has_several_devices_ = false;
};

}  // namespace

std::string summary_of(Entries entries, size_t most_kernels) {
  return Summary(entries).text(most_kernels);
}

}  // namespace indium::tools
