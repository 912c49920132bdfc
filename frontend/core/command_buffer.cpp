#include "frontend/core/command_buffer.hpp"

#include <algorithm>

#include "frontend/core/launch.hpp"

namespace indium::core {

cl_uint CommandBuffer::state() const {
  const std::lock_guard lock(mutex_);
  if (!finalized_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return is_executable() ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
                         : CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
}

bool CommandBuffer::is_executable() const {
  return finalized_ && std::ranges::all_of(launches_, [](const auto& launch) {
           return launch->state_.arguments.all_set();
         });
}

bool CommandBuffer::has(cl_sync_point_khr point) const {
  const std::lock_guard lock(mutex_);
  return point != 0 && point <= commands_.size();
}

cl_sync_point_khr CommandBuffer::append(Command command) {
  require(!finalized_, CL_INVALID_OPERATION, "the command buffer is finalized");
  commands_.push_back(std::move(command));
  return commands_.size();
}

cl_sync_point_khr CommandBuffer::record(Command command) {
  const std::lock_guard lock(mutex_);
  return append(std::move(command));
}

cl_sync_point_khr CommandBuffer::record(const std::shared_ptr<MutableCommand>& launch) {
  Command command = build(*launch, launch->state_);
  const std::lock_guard lock(mutex_);
  launch->index_ = commands_.size();
  // Room comes first, so that a launch is never half recorded.
  if (launches_.size() == launches_.capacity()) launches_.reserve(2 * launches_.size() + 1);
  const cl_sync_point_khr point = append(std::move(command));
  launches_.push_back(launch);
  return point;
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(mutex_);
  require(!finalized_, CL_INVALID_OPERATION, "the command buffer is finalized already");
  finalized_ = true;
}

// A launch whose arguments can still be set gets a placeholder until they are.
Command CommandBuffer::build(const MutableCommand& launch,
                             const MutableCommand::State& state) const {
  const Device& device = queue_->device();
  const bool can_wait = (desc_.flags & CL_COMMAND_BUFFER_MUTABLE_KHR) &&
                        launch.may_change(CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
  if (!can_wait || state.arguments.all_set())
    return launch_command(CL_COMMAND_NDRANGE_KERNEL, launch.kernel(), state.arguments, state.grid,
                          device);
  resolve_local_size(state.grid, launch.kernel().code(device), device);
  return Command();
}

void CommandBuffer::update(Updates updates) {
  std::vector<Command> rebuilt;
  for (const auto& [launch, state] : updates) rebuilt.push_back(build(*launch, state));

  const std::lock_guard lock(mutex_);
  auto command = rebuilt.begin();
  for (auto& [launch, state] : updates) {
    launch->state_ = std::move(state);
    std::swap(commands_[launch->index_], *command++);
  }
}

Command CommandBuffer::instantiate() const {
  const std::lock_guard lock(mutex_);
  require(is_executable(), CL_INVALID_OPERATION,
          "the command buffer is not finalized, or a kernel argument is not set");
  Command all(CL_COMMAND_COMMAND_BUFFER_KHR);
  for (const Command& command : commands_) all.append(command);
  return all;
}

}  // namespace indium::core
