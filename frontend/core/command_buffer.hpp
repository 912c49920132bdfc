#pragma once

#include "frontend/core/grid.hpp"
#include "frontend/core/queue.hpp"

namespace indium::core {

class CommandBuffer;

// A recorded launch, which keeps what it was built from so that it can be built again.
class MutableCommand
    : public ObjectOf<cl_mutable_command_khr, Tag::MutableCommand, CL_INVALID_MUTABLE_COMMAND_KHR> {
 public:
  static constexpr cl_bitfield all_fields =
      CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
      CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
      CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

  struct State {
    Arguments arguments;
    Grid grid;
  };

  MutableCommand(CommandBuffer& owner, Kernel& kernel, const Grid& grid, cl_bitfield fields,
                 Properties properties)
      : owner_(owner),
        kernel_(share(kernel)),
        fields_(fields),
        properties_(std::move(properties)),
        state_{kernel.arguments, grid} {}

  CommandBuffer& owner() const { return owner_; }
  const Kernel& kernel() const { return *kernel_; }
  bool may_change(cl_bitfield field) const { return fields_ & field; }
  const Properties& properties() const { return properties_; }
  const State& state() const { return state_; }

 private:
  friend class CommandBuffer;

  CommandBuffer& owner_;
  const std::shared_ptr<Kernel> kernel_;
  const cl_bitfield fields_;
  const Properties properties_;
  State state_;
  size_t index_ = 0;  // Among its owner's commands.
};

// Commands run in the order of their recording, as one batch. A sync point can only name an earlier
// command, so that order satisfies them all.
class CommandBuffer
    : public ObjectOf<cl_command_buffer_khr, Tag::CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR> {
 public:
  struct Desc {
    cl_bitfield flags = 0;
    cl_bitfield asserts = 0;
    Properties properties;
  };
  using Updates = std::map<MutableCommand*, MutableCommand::State>;

  CommandBuffer(Queue& queue, Desc desc) : queue_(share(queue)), desc_(std::move(desc)) {}

  Queue& queue() const { return *queue_; }
  const Desc& desc() const { return desc_; }
  cl_uint state() const;
  bool has(cl_sync_point_khr point) const;

  cl_sync_point_khr record(Command command);
  cl_sync_point_khr record(const std::shared_ptr<MutableCommand>& launch);
  void finalize();

  // Applies all or nothing. Runs that are already enqueued keep their own copies.
  void update(Updates updates);
  Command instantiate() const;

 private:
  Command build(const MutableCommand& launch, const MutableCommand::State& state) const;
  cl_sync_point_khr append(Command command);
  bool is_executable() const;

  const std::shared_ptr<Queue> queue_;
  const Desc desc_;

  mutable Mutex mutex_;
  bool finalized_ = false;
  std::vector<Command> commands_;  // Sync points count these from 1.
  std::vector<std::shared_ptr<MutableCommand>> launches_;
};

}  // namespace indium::core
