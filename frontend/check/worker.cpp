#include "frontend/check/worker.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "util/debug.hpp"
#include "util/text.hpp"

namespace indium::check {
namespace {

using abi::SiteKind;
using util::concat;

uint32_t low(uint64_t pair) { return static_cast<uint32_t>(pair); }
uint32_t high(uint64_t pair) { return static_cast<uint32_t>(pair >> 32); }
bool writes(const abi::Site& site) { return (site.flags & abi::Site::Writes) != 0; }
bool is_on_host(uint64_t place) {
  return !abi::is_near(place, abi::local_origin) && !abi::is_near(place, abi::private_origin);
}

std::string verb(const abi::Site& site) { return writes(site) ? " writes " : " reads "; }

std::string manner(const abi::Site& site) {
  if ((site.flags & abi::Site::IsAsynchronous) != 0) return ", for an asynchronous copy";
  return (site.flags & abi::Site::IsAtomic) != 0 && writes(site) ? ", atomically" : "";
}

std::string hexadecimal(uint64_t number) {
  std::array<char, 16> digits{};
  return concat(
      "0x",
      std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr));
}

std::string place_in(const Object* object, uint64_t place) {
  if (object == nullptr) return " at address " + hexadecimal(place);
  return concat(" at offset ", static_cast<int64_t>(place - object->start), " of ", object->text());
}

}  // namespace

void report_findings(std::vector<Finding> findings) {
  std::ranges::sort(findings, {},
                    [](const Finding& each) { return std::pair(each.site, each.item); });
  std::map<std::string, Fault*> first;
  for (Finding& finding : findings) {
    Fault& fault = finding.fault;
    const auto [entry, is_new] = first.try_emplace(fault.title + fault.identity, &fault);
    if (!is_new) entry->second->count += std::exchange(fault.count, 0);
  }
  for (const Finding& finding : findings)
    if (finding.fault.count != 0) report(finding.fault);
}

void Worker::take_findings(std::vector<Finding>& findings) {
  for (auto& [key, finding] : std::exchange(findings_, {})) findings.push_back(std::move(finding));
}

void Worker::find(const char* what, const abi::Site& site, uint64_t item, const Describe& describe,
                  const abi::Site* other, const Object* object) {
  // A skipped access may keep a loop from ending, so this many are told at once.
  constexpr uint64_t most_untold = 1 << 26;
  const uint32_t second = other != nullptr ? other->offset : site.offset;
  const auto [entry, is_new] = findings_.try_emplace(
      {what, std::min(site.offset, second), std::max(site.offset, second), object});
  Finding& finding = entry->second;
  if (is_new) {
    const auto identity = [](const abi::Site& of) {
      return describe_site(of, of.location == 0 ? concat(of.offset) : "");
    };
    const std::string own = identity(site), others = other != nullptr ? identity(*other) : "";
    finding = {{concat("in kernel ", util::printable(launch_.plan_->kernel->name), ": ", what),
                concat(std::min(own, others), std::max(own, others),
                       object != nullptr ? object->name : ""),
                describe(), 0},
               item,
               site.offset};
  }
  // Threads take groups in any order, but the report should always be the same.
  if (item < finding.item) {
    finding.item = item;
    finding.fault.details = describe();
  }
  if (++finding.fault.count < most_untold) return;
  report(finding.fault);
  finding.fault.count = 0;
}

void Worker::find(const char* what, const abi::Site& site, uint64_t item,
                  const std::string& event) {
  find(what, site, item, [&] { return describe_site(site, items_.full_name(item) + event); });
}

bool Worker::serve(const abi::Site& site, uint64_t item, const Words& words) {
  switch (site.kind) {
    case SiteKind::Doubt: return judge(site, item, words);
    case SiteKind::Access:
      add_access({&site, item, words[2], words[1], low(words[0]), high(words[0])});
      break;
    case SiteKind::Atomic:
      enter_group(item);
      local_races().signal({&site, item, words[1], words[0]});
      launch_.races_->signal({&site, item, words[2], words[0]});
      break;
    case SiteKind::Barrier:
      enter_group(item);
      note(((site.flags & abi::Site::OfSubGroup) != 0 ? sub_group_of(site, item) : *whole_group_)
               .arrive(site, item, words[0]));
      break;
    case SiteKind::End:
      enter_group(item);
      note(whole_group_->leave());
      if ((site.flags & abi::Site::OfSubGroup) != 0) note(sub_group_of(site, item).leave());
      break;
    case SiteKind::Index: {
      const std::string name = table_string(site, site.variable);
      find("an index out of bounds", site, item,
           concat(verb(site), "element ", static_cast<int64_t>(words[0]), " of an array of ",
                  words[1], name.empty() ? "" : concat(", in '", name, '\'')));
      break;
    }
    case SiteKind::Texel: find_bad_texel(site, item, words); break;
    case SiteKind::UnawaitedCopy:
      find("an asynchronous copy that is not waited for", site, item,
           " ends without wait_group_events");
      break;
    case SiteKind::Unchecked:
      util::print_line_once(concat("the kernel ", launch_.plan_->kernel->name,
                                   " is not checked: it is too large once its calls are inlined"));
      break;
    case SiteKind::ZeroDivisor:
      find("an integer division by zero", site, item, " divides by 0");
      break;
    case SiteKind::DivisionOverflow:
      find("an integer division that overflows", site, item, " divides the least integer by -1");
      break;
    default: find_unset(site, item);
  }
  return false;
}

void Worker::find_unset(const abi::Site& site, uint64_t item) {
  find("an uninitialized value", site, item, [&] {
    const char* use = site.kind == SiteKind::UnsetBranch    ? " branches on"
                      : site.kind == SiteKind::UnsetAddress ? " makes an address of"
                      : site.kind == SiteKind::UnsetStore   ? " stores"
                                                            : " prints";
    const std::string name = table_string(site, site.variable);
    return describe_site(site,
                         concat(items_.full_name(item), use, " a value that was never written",
                                name.empty() ? "" : concat(", from '", name, '\'')));
  });
}

void Worker::find_bad_texel(const abi::Site& site, uint64_t item, const Words& words) {
  const Object* image = launch_.objects_.numbered(site, low(words[0]));
  const auto describe = [&] {
    const auto number = [](uint32_t bits) { return static_cast<int32_t>(bits); };
    const bool has_third = high(words[1]) != 0 || (image != nullptr && image->texels[2] > 1);
    return describe_site(
        site, concat(items_.full_name(item), verb(site), "texel (", number(high(words[0])), ", ",
                     number(low(words[1])), has_third ? concat(", ", number(high(words[1]))) : "",
                     ") of ", image != nullptr ? image->text() : "an image"));
  };
  find(writes(site) ? "a write out of bounds" : "a read out of bounds", site, item, describe,
       nullptr, image);
}

const Object* Worker::object_around(const abi::Site& site, uint64_t place) {
  for (const Object* recent : recent_objects_)
    if (recent != nullptr && recent->holds(place, 1)) return recent;
  const Object* found = launch_.objects_.around(site, place);
  if (found != nullptr) recent_objects_[next_recent_++ % recent_objects_.size()] = found;
  return found;
}

// A pointer may be just past the end of its object, which may be the start of another. One that is
// in none is judged by where it leads.
const Object* Worker::object_of_pointer(const abi::Site& site, uint64_t start, uint64_t place) {
  const Object* object = object_around(site, start);
  if (object != nullptr && (start != object->start || place >= start)) return object;
  const Object* before = object_around(site, start - 1);
  if (before != nullptr && before->holds(place, 1)) return before;
  if (object != nullptr) return object;
  const Object* reached = object_around(site, place);
  return reached != nullptr ? reached : before;
}

// Kernels may use any of the host's memory.
bool Worker::judge_stray(const abi::Site& site, uint64_t item, uint64_t place, uint64_t size) {
  if (is_on_host(place) && host_can_access(place, size, writes(site))) return true;
  find(writes(site) ? "a write outside every object" : "a read outside every object", site, item,
       [&] {
         return describe_site(
             site, concat(items_.full_name(item), verb(site), counted(size, "byte"),
                          is_on_host(place)                        ? place_in(nullptr, place)
                          : abi::is_near(place, abi::local_origin) ? " of local memory"
                                                                   : " of private memory"));
       });
  return false;
}

bool Worker::judge(const abi::Site& site, uint64_t item, const Words& words) {
  constexpr unsigned page_shift = 12;
  const uint64_t size = high(words[0]), start = words[1], place = start + words[2];
  const bool is_aligned = place % site.align == 0;
  const Object* object = launch_.objects_.numbered(site, low(words[0]));
  if (object == nullptr) {
    const uint64_t key =
        (start * 0x9e3779b97f4a7c15 + (place >> page_shift) + ((place + size - 1) >> page_shift))
            << 2 |
        (writes(site) ? 3 : 1);
    uint64_t& good = good_host_accesses_[(key >> 3) % good_host_accesses_.size()];
    if (good == key && is_aligned) return true;
    object = object_of_pointer(site, start, place);
    if (object == nullptr && !judge_stray(site, item, place, size)) return false;
    if (object == nullptr) good = key;
  }
  const auto fault = [&](const char* what, const std::string& more = "") {
    const auto describe = [&] {
      return describe_site(site, concat(items_.full_name(item), verb(site), counted(size, "byte"),
                                        place_in(object, place), manner(site), more));
    };
    find(what, site, item, describe, nullptr, object);
    return false;
  };
  if (object != nullptr && object->is_freed)
    return fault("a use after free", ", which has been freed");
  if (object != nullptr && !object->holds(place, size))
    return fault(writes(site) ? "a write out of bounds" : "a read out of bounds");
  if (!is_aligned)
    return fault("a misaligned access", concat("; it must be aligned to ", site.align));
  if (object != nullptr && writes(site) && object->is_read_only)
    return fault("a write to read-only memory");
  if (object != nullptr && !writes(site) && object->is_write_only)
    return fault("a read of write-only memory");
  return true;
}

void Worker::enter_group(uint64_t item) {
  if (group_ == items_.group_of(item)) return;
  group_ = items_.group_of(item);
  whole_group_.emplace(group_ << items_.group_shift(), items_.size_of_group(group_));
  sub_groups_.clear();
  if (local_races_) local_races_->start_group();
}

Team& Worker::sub_group_of(const abi::Site& site, uint64_t item) {
  const uint64_t width = table_entry<abi::SiteTable>(site, 0).sub_group_size;
  if (sub_groups_.empty())
    for (uint64_t first = 0, size = items_.size_of_group(group_); first < size; first += width)
      sub_groups_.emplace_back((group_ << items_.group_shift()) + first,
                               std::min(width, size - first));
  return sub_groups_[items_.place_in_group(item) / width];
}

void Worker::note(const std::optional<Divergence>& divergence) {
  if (!divergence) return;
  const Divergence& found = *divergence;
  const abi::Site& site = *found.site;
  const std::string team = (site.flags & abi::Site::OfSubGroup) != 0 ? "sub-group" : "group";
  const auto describe = [&] {
    const std::string first = items_.full_name(found.item), second = items_.name(found.other_item);
    if (found.kind == Divergence::Kind::Absent)
      return describe_site(
          site, concat(first, " is among ", found.arrived, " of the ", found.size, " of its ", team,
                       " that wait here; ", second, " never does"));
    if (found.kind == Divergence::Kind::OtherArguments)
      return describe_site(site, concat(first, " and ", second, " pass different arguments"));
    return describe_site(site, first + " waits here") +
           describe_site(*found.other_site,
                         concat(second, " of the same ", team, " waits here instead"));
  };
  find(found.kind == Divergence::Kind::OtherArguments ? "a group function with divergent arguments"
                                                      : "a divergent barrier",
       site, found.item, describe, found.other_site);
}

RaceFinder& Worker::local_races() {
  return local_races_ ? *local_races_ : local_races_.emplace(items_, launch_.budget_, true);
}

void Worker::add_access(const Access& access) {
  const bool is_local = abi::is_near(access.place, abi::local_origin);
  if (!is_local && !is_on_host(access.place)) return;
  if (launch_.footprint_ && !is_local) add_to_footprint(access);
  if (!launch_.races_) return;
  if (const std::optional<Race> race = (is_local ? local_races() : *launch_.races_).add(access))
    find_race(access, *race);
}

void Worker::add_to_footprint(const Access& access) {
  const abi::Site& site = *access.site;
  auto& [object, bits] =
      touched_[(site.offset / sizeof site << 1 | (writes(site) ? 1 : 0)) % touched_.size()];
  if (object == nullptr || !object->holds(access.place, access.size)) {
    const Object* found = object_around(site, access.place);
    if (found == nullptr || !found->holds(access.place, access.size)) return;
    bits = found->storage.expired() ? nullptr : &launch_.footprint_->bits_of(*found, site);
    object = found;
  }
  if (bits != nullptr) bits->set(access.place - object->start, access.size);
}

void Worker::find_race(const Access& access, const Race& race) {
  const abi::Site& site = *access.site;
  const auto& other = table_entry<abi::Site>(site, race.site);
  const auto describe = [&] {
    const bool shares_group = items_.group_of(race.item) == items_.group_of(access.item);
    return concat(
        describe_site(
            site, concat(items_.full_name(access.item), verb(site), counted(access.size, "byte"),
                         place_in(object_around(site, race.place), access.place), manner(site))),
        describe_site(other,
                      concat(items_.full_name(race.item), verb(other), "there too", manner(other))),
        shares_group
            ? concat("  no barrier with ",
                     is_on_host(race.place) ? "CLK_GLOBAL_MEM_FENCE" : "CLK_LOCAL_MEM_FENCE",
                     " lies between them\n")
            : "  they are in different groups, and no atomic with fences orders them\n");
  };
  find("a data race", site, access.item, describe, &other);
}

}  // namespace indium::check
