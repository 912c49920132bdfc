#include "frontend/core/command_watch.hpp"

#include "frontend/core/command_names.hpp"
#include "frontend/core/queue.hpp"
#include "util/text.hpp"
#include "util/thread.hpp"

namespace indium::core {

std::unique_ptr<CommandWatch> CommandWatch::make(check::Hazards* hazards, const Queue* queue,
                                                 const Command& command,
                                                 std::span<const std::shared_ptr<Event>> waits) {
  if (hazards == nullptr && !util::profiling()) return nullptr;
  auto watch = std::make_unique<CommandWatch>();
  watch->hazards_ = hazards;
  if (hazards != nullptr) watch->record_ = std::make_shared<check::Hazards::Record>();
  if (queue != nullptr && util::profiling()) watch->start_entry(*queue, command, waits);
  if (queue != nullptr && hazards != nullptr) watch->start_record(*queue, command, waits);
  return watch;
}

void CommandWatch::start_record(const Queue& queue, const Command& command,
                                std::span<const std::shared_ptr<Event>> waits) {
  using Follows = check::Hazards::Follows;
  const cl_command_type type = command.type();
  const std::string_view kernel = command.kernel_name();
  record_->name =
      kernel.empty() ? std::string(command_name(type)) : "kernel " + util::printable(kernel);
  record_->queue = &queue;
  record_->is_barrier = type == CL_COMMAND_BARRIER;
  for (const std::shared_ptr<Event>& earlier : waits)
    record_->follows.push_back(earlier->watch()->record_);
  const bool follows_all =
      waits.empty() && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER);
  hazards_->enqueue(record_,
                    (queue.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0
                        ? Follows::Previous
                    : follows_all ? Follows::All
                                  : Follows::LastBarrier,
                    command.has_steps());
}

void CommandWatch::start_entry(const Queue& queue, const Command& command,
                               std::span<const std::shared_ptr<Event>> waits) {
  using Kind = util::ProfileEntry::Kind;
  static std::atomic<uint64_t> commands = 0;
  const std::string_view kernel = command.kernel_name();
  const uint64_t bytes = command.bytes_moved();
  entry_ = {.kind = !kernel.empty() ? Kind::Kernel
                    : bytes != 0    ? Kind::Transfer
                                    : Kind::OtherCommand,
            .name = std::string(kernel.empty() ? command_name(command.type()) : kernel),
            .text = queue.device().caps().name,
            .track = queue.number(),
            .queued_ns = util::now_ns(),
            .amount = kernel.empty() ? bytes : command.work_items(),
            .id = ++commands};
  for (const std::shared_ptr<Event>& earlier : waits)
    if (const uint64_t id = earlier->watch()->entry_.id) entry_.waits.push_back(id);
}

void CommandWatch::ran(std::vector<check::Touch> touches, uint64_t start_ns, uint64_t end_ns) {
  touches_ = std::move(touches);
  entry_.start_ns = std::max(start_ns, entry_.queued_ns);
  entry_.end_ns = std::max(end_ns, entry_.start_ns);
}

void CommandWatch::ended() noexcept {
  try {
    if (entry_.id != 0 && entry_.end_ns != 0) util::record(entry_);
    if (hazards_ != nullptr) hazards_->end(*record_, std::move(touches_));
  } catch (const std::exception&) {
    report_exception("check");
  }
}

void CommandWatch::observed() const {
  if (hazards_ != nullptr) hazards_->observe(*record_);
}

}  // namespace indium::core
