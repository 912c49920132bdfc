#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/profile/profile.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

using nlohmann::json;
using util::ProfileEntry;
using Kind = ProfileEntry::Kind;

// Keeps the queues' numbers apart from those of threads.
constexpr uint64_t first_queue_track = 1 << 24;

class Trace {
 public:
  explicit Trace(Entries entries) {
    for (const ProfileEntry& entry : entries) {
      origin_ns_ =
          std::min({origin_ns_, entry.start_ns, entry.id != 0 ? entry.queued_ns : UINT64_MAX});
      if (entry.id != 0) commands_[{entry.process, entry.id}] = &entry;
    }
    for (const ProfileEntry& entry : entries) {
      if (entry.kind == Kind::Remarks || entry.kind == Kind::Resources) continue;
      add_slice(entry);
      for (const uint64_t id : entry.waits)
        if (const auto earlier = commands_.find({entry.process, id}); earlier != commands_.end())
          add_arrow(*earlier->second, entry);
    }
  }

  std::string text() const {
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" + events_ + "\n]}\n";
  }

 private:
  static double microseconds(uint64_t ns) { return static_cast<double>(ns) / 1e3; }

  // On the entry's track, at its start.
  void add(const ProfileEntry& entry, json event) {
    event["pid"] = entry.process;
    event["tid"] = entry.track + (entry.id != 0 ? first_queue_track : 0);
    event["ts"] = microseconds(entry.start_ns - origin_ns_);
    events_ += util::concat(events_.empty() ? "\n" : ",\n",
                            event.dump(-1, ' ', false, json::error_handler_t::replace));
  }

  void add_slice(const ProfileEntry& entry) {
    const bool is_command = entry.id != 0;
    if (named_tracks_.emplace(entry.process, is_command, entry.track).second) {
      const std::string name =
          is_command ? util::concat("queue ", entry.track, " on ", entry.text) : "compiles";
      add(entry, {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", name}}}});
    }
    json details = json::object();
    if (is_command) details["queued for us"] = microseconds(entry.start_ns - entry.queued_ns);
    if (entry.amount != 0)
      details[entry.kind == Kind::Kernel ? "work-items" : "bytes"] = entry.amount;
    if (!is_command) details["cached"] = entry.kind == Kind::CacheHit;
    add(entry, {{"ph", "X"},
                {"name", entry.name},
                {"cat", entry.kind == Kind::Kernel     ? "kernel"
                        : entry.kind == Kind::Transfer ? "transfer"
                        : is_command                   ? "command"
                                                       : "compile"},
                {"dur", microseconds(std::max<uint64_t>(entry.end_ns - entry.start_ns, 1))},
                {"args", details}});
  }

  void add_arrow(const ProfileEntry& from, const ProfileEntry& to) {
    ++arrows_;
    add(from, {{"ph", "s"}, {"name", "wait"}, {"cat", "dependency"}, {"id", arrows_}});
    add(to, {{"ph", "f"}, {"bp", "e"}, {"name", "wait"}, {"cat", "dependency"}, {"id", arrows_}});
  }

  uint64_t origin_ns_ = UINT64_MAX;
  uint64_t arrows_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, const ProfileEntry*> commands_;
  std::set<std::tuple<uint64_t, bool, uint64_t>> named_tracks_;
  std::string events_;
};

}  // namespace

std::string trace_of(Entries entries) { return Trace(entries).text(); }

}  // namespace indium::tools
