#include "frontend/check/launch.hpp"

#include <cstring>

#include "frontend/check/worker.hpp"
#include "util/checks.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::check {
namespace {

std::atomic<uint64_t> launches = 0;

abi::HiddenFields grid_of(const LaunchPlan& plan, const pipe::Launch& launch) {
  abi::HiddenFields grid{};
  std::memcpy(&grid, &launch.block[plan.kernel->hidden_offset], sizeof grid);
  return grid;
}

template <typename T>
void append(util::Bytes& block, const T& value) {
  const util::ByteView bytes = std::as_bytes(std::span(&value, 1));
  block.insert(block.end(), bytes.begin(), bytes.end());
}

}  // namespace

LaunchChecker::LaunchChecker(std::shared_ptr<const LaunchPlan> plan, pipe::Launch& launch,
                             bool keeps_footprint)
    : CheckSink{serve_kernel},
      plan_(std::move(plan)),
      shader_(launch.shader),
      serial_(++launches),
      items_(grid_of(*plan_, launch), util::checks()),
      objects_(plan_->arguments, grid_of(*plan_, launch).program_globals, *plan_->addresses,
               *plan_->device),
      budget_(util::size_setting("INDIUM_CHECK_MEMORY")
                  .value_or(plan_->device->caps().global_memory / 2)) {
  if (serial_ == 1) util::log_check(util::CheckOutcome::Ran);
  if (keeps_footprint) footprint_.emplace(budget_);
  add_fields(launch);
  if ((util::checks() & abi::CheckRaces) == 0) return;
  if (!items_.numbers_fit(RaceFinder::item_bits)) {
    const char* reason =
        "a launch has too many work-items to be checked for races; the limit is 2^32";
    report_failure(reason);
    throw pipe::Error(pipe::Status::OutOfResources, reason);
  }
  try {
    races_.emplace(items_, budget_, false);
  } catch (const std::bad_alloc&) {
    lacked_memory_ = true;
  }
}

LaunchChecker::~LaunchChecker() = default;

void LaunchChecker::add_fields(pipe::Launch& launch) {
  const abi::CheckFields fields{
      .sink = reinterpret_cast<uint64_t>(static_cast<abi::CheckSink*>(this)),
      .group_shift = items_.group_shift(),
      .local_shadow = util::align_up(launch.local_size, abi::max_alignment),
      .reports_all_accesses =
          footprint_ || (launch.arguments_overlap && (util::checks() & abi::CheckRaces) != 0)};
  if ((util::checks() & abi::CheckUninitialized) != 0) launch.local_size = 2 * fields.local_shadow;
  append(launch.block, fields);
  for (size_t index = 0; index < plan_->arguments.size(); ++index) {
    const Object& object = plan_->arguments[index];
    uint64_t place = object.start;
    if (object.kind == Object::Kind::Svm || object.kind == Object::Kind::Usm)
      std::memcpy(&place, &launch.block[plan_->kernel->args[index].offset], sizeof place);
    const uint64_t size = object.is_freed ? 0 : object.size;
    constexpr uint64_t boundless = uint64_t{1} << 62;
    append(launch.block,
           object.kind == Object::Kind::Unknown
               ? abi::CheckedArgument{boundless, 2 * boundless, 2 * boundless}
               : abi::CheckedArgument{place - object.start, object.is_write_only ? 0 : size,
                                      object.is_read_only ? 0 : size});
  }
}

Worker& LaunchChecker::worker() {
  thread_local std::pair<uint64_t, Worker*> last;
  if (last.first == serial_) [[likely]]
    return *last.second;
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Worker>& own = workers_[std::this_thread::get_id()];
  if (!own) own = std::make_unique<Worker>(*this);
  last = {serial_, own.get()};
  return *own;
}

uint64_t LaunchChecker::serve_kernel(abi::CheckSink* sink, const abi::Site* site, uint64_t item,
                                     uint64_t first, uint64_t second, uint64_t third) noexcept {
  auto& checker = *static_cast<LaunchChecker*>(sink);
  // The kernel runs to its end in any case, and needs those answers.
  if (checker.lacked_memory_.load(std::memory_order_relaxed) && site->kind != abi::SiteKind::Doubt)
    return 0;
  try {
    return checker.worker().serve(*site, item, {first, second, third}) ? 1 : 0;
  } catch (const std::exception&) {
    checker.lacked_memory_ = true;
    return 0;
  }
}

void LaunchChecker::finish(std::vector<Touch>& touches) {
  std::vector<Finding> findings;
  for (const auto& [thread, worker] : workers_)
    if (worker) worker->take_findings(findings);
  report_findings(std::move(findings));
  if (footprint_) std::ranges::move(footprint_->touches(), std::back_inserter(touches));
  if (!lacked_memory_) return;
  const std::string reason = util::concat(
      "kernel ", util::printable(plan_->kernel->name),
      " was not checked to its end: that takes more memory than there is, or than the ",
      util::divide_up(budget_.limit(), uint64_t{1} << 20),
      " MiB of INDIUM_CHECK_MEMORY. Allow more, use a smaller input, or leave out 'races'.");
  report_failure(reason);
  throw pipe::Error(pipe::Status::OutOfResources, reason);
}

}  // namespace indium::check
