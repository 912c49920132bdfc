#include "pipe/loader.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "util/debug.hpp"
#include "util/foreign_call.hpp"
#include "util/system.hpp"

namespace indium::pipe {
namespace {

using util::Debug;

// Not every driver tells a PCI address, and two drivers may make up different UUIDs.
bool is_same_gpu(const Caps& a, const Caps& b) {
  if (a.is_cpu || b.is_cpu) return false;
  if (a.pci_address && b.pci_address) return a.pci_address == b.pci_address;
  return a.uuid == b.uuid && a.uuid != decltype(a.uuid){};
}

// Gathers the devices that the entries of INDIUM_ENABLE select, probing each driver at most once.
class Selection {
 public:
  explicit Selection(std::span<const Driver* const> drivers) : drivers_(drivers) {}

  // `entry` is NAME or NAME:INDEX.
  void add(std::string_view entry) {
    const size_t colon = entry.find(':');
    const std::string_view name = entry.substr(0, colon);
    const auto driver = std::ranges::find(drivers_, name, &Driver::name);
    if (driver == drivers_.end()) return report_unknown(name);

    const Screens& screens = probe(**driver);
    if (colon == std::string_view::npos) {
      for (const auto& screen : screens) select(screen, screens);
      return;
    }
    const std::optional<uint64_t> index = util::parse_count(entry.substr(colon + 1));
    if (index && *index < screens.size())
      select(screens[*index], screens);
    else
      util::debug(Debug::Drivers, "INDIUM_ENABLE: no device ", entry, " among ", screens.size());
  }

  Screens finish() && {
    for (const Driver* driver : drivers_) {
      if (!probed_.contains(driver))
        util::debug(Debug::Drivers, driver->name, ": not enabled; see INDIUM_ENABLE");
    }
    return std::move(selected_);
  }

 private:
  const Screens& probe(const Driver& driver) {
    const auto [entry, is_new] = probed_.try_emplace(&driver);
    try {
      if (is_new) entry->second = driver.probe();
    } catch (const Error& error) {
      util::debug(Debug::Drivers, driver.name, ": ", error.what());
    }
    return entry->second;
  }

  // One driver knows its own devices apart, even two partitions of one card.
  void select(const std::shared_ptr<Screen>& screen, const Screens& siblings) {
    for (const auto& earlier : selected_) {
      if (earlier == screen) return;
      if (std::ranges::count(siblings, earlier) == 0 &&
          is_same_gpu(earlier->caps(), screen->caps()))
        return util::debug(Debug::Drivers, screen->caps().name, " is left out, since it is ",
                           earlier->caps().name);
    }
    selected_.push_back(screen);
  }

  void report_unknown(std::string_view name) const {
    std::string line = util::concat("unknown driver '", name, "' in INDIUM_ENABLE; known drivers:");
    for (const Driver* driver : drivers_) line += util::concat(' ', driver->name);
    util::print_line(line);
  }

  std::span<const Driver* const> drivers_;
  std::map<const Driver*, Screens> probed_;
  Screens selected_;
};

}  // namespace

Screens load_screens(std::span<const Driver* const> drivers) {
  const char* list = std::getenv("INDIUM_ENABLE");
  const util::ForeignCall call;
  Selection selection(drivers);
  for (std::string_view entry : util::split(list != nullptr ? list : INDIUM_DEFAULT_DRIVERS, ','))
    selection.add(entry);
  return std::move(selection).finish();
}

}  // namespace indium::pipe
