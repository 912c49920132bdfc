#include "frontend/check/barriers.hpp"

#include <algorithm>

namespace indium::check {

std::optional<Divergence> Team::arrive(const abi::Site& site, uint64_t item, uint64_t digest) {
  if (has_diverged_) return std::nullopt;
  const uint64_t passed = passed_.at(item - first_)++;
  if (passed - closed_ == open_.size()) open_.push_back({&site, digest, item, 0});
  Meeting& meeting = open_.at(passed - closed_);
  // Variants of a kernel each have a copy of the table.
  const bool is_same = meeting.site->offset == site.offset;
  if (!is_same || meeting.digest != digest) {
    has_diverged_ = true;
    return Divergence{is_same ? Divergence::Kind::OtherArguments : Divergence::Kind::OtherBarrier,
                      meeting.site, meeting.first_item, &site, item};
  }
  if (++meeting.arrived == passed_.size()) {
    open_.pop_front();
    ++closed_;
  }
  return std::nullopt;
}

std::optional<Divergence> Team::leave() {
  if (++left_ != passed_.size() || has_diverged_ || open_.empty()) return std::nullopt;
  const Meeting& meeting = open_.front();
  const uint64_t absent = first_ + (std::ranges::min_element(passed_) - passed_.begin());
  return Divergence{Divergence::Kind::Absent, meeting.site,  meeting.first_item, nullptr, absent,
                    meeting.arrived,          passed_.size()};
}

}  // namespace indium::check
