// cl_khr_command_buffer_mutable_dispatch.
#include "frontend/api/kernel.hpp"
#include "frontend/core/command_buffer.hpp"

namespace indium::api {
namespace {

void check_allowed(const MutableCommand& launch, const cl_mutable_dispatch_config_khr& config) {
  auto check = [&](bool changes, cl_bitfield field) {
    require(!changes || launch.may_change(field), CL_INVALID_OPERATION,
            "a field was not recorded as updatable");
  };
  check(config.global_work_offset, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR);
  check(config.global_work_size, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
  check(config.local_work_size, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR);
  check(config.num_args != 0 || config.num_svm_args != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
  check(config.num_exec_infos != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR);
  require(config.work_dim == 0 || config.work_dim == launch.state().grid.dimensions,
          CL_INVALID_OPERATION, "work_dim cannot change");
}

void apply(const cl_mutable_dispatch_config_khr& config, const Kernel& kernel,
           MutableCommand::State& state) {
  for (const auto& arg : checked_list(config.arg_list, config.num_args))
    set_argument(kernel, state.arguments, arg.arg_index, arg.arg_size, arg.arg_value);
  for (const auto& arg : checked_list(config.arg_svm_list, config.num_svm_args))
    set_pointer_argument(kernel, state.arguments, arg.arg_index, arg.arg_value);
  for (const auto& info : checked_list(config.exec_info_list, config.num_exec_infos))
    set_exec_info(kernel, state.arguments, info.param_name, info.param_value_size,
                  info.param_value);
  change_grid(state.grid, config.global_work_offset, config.global_work_size,
              config.local_work_size);
}

// Where the kernel needs uniform groups, building the launch gives the error that an enqueue would.
void check_uniformity(const MutableCommand& launch, const Grid& updated) {
  const KernelCode& code = launch.kernel().code(launch.owner().queue().device());
  require(code.executable->needs_uniform_groups() ||
              updated.is_uniform() == launch.state().grid.is_uniform(),
          CL_INVALID_OPERATION, "the update changes whether work-groups are uniform");
}

void command_info(const MutableCommand& launch, cl_uint name, const Reply& reply) {
  const Grid& grid = launch.state().grid;
  auto extent = [&](const abi::Extent3& values) {
    reply.list(std::span(values).first(grid.dimensions));
  };
  switch (name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return reply.value<cl_command_queue>(launch.owner().queue().handle());
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return reply.value<cl_command_buffer_khr>(launch.owner().handle());
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
      return reply.value<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: return reply.list(launch.properties());
    case CL_MUTABLE_DISPATCH_KERNEL_KHR: return reply.value<cl_kernel>(launch.kernel().handle());
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return reply.value<cl_uint>(grid.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return extent(grid.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return extent(grid.global);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
      return extent(grid.local.value_or(abi::Extent3{}));
    default: Reply::unknown(name);
  }
}

}  // namespace

cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                                  const void** configs) {
  return guard(__func__, [&] {
    CommandBuffer& buffer = unwrap<CommandBuffer>(handle);
    require(buffer.state() != CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_OPERATION,
            "the command buffer is not finalized");
    require(buffer.desc().flags & CL_COMMAND_BUFFER_MUTABLE_KHR, CL_INVALID_OPERATION,
            "the command buffer was created without CL_COMMAND_BUFFER_MUTABLE_KHR");
    checked_list(types, count);

    CommandBuffer::Updates updates;
    for (const void* each : checked_list(configs, count)) {
      require(*types++ == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR && each, CL_INVALID_VALUE,
              "a config is null or of an unknown type");
      const auto& config = *static_cast<const cl_mutable_dispatch_config_khr*>(each);
      MutableCommand& launch = unwrap<MutableCommand>(config.command);
      require(&launch.owner() == &buffer, CL_INVALID_MUTABLE_COMMAND_KHR,
              "the command is in another command buffer");
      check_allowed(launch, config);
      apply(config, launch.kernel(), updates.try_emplace(&launch, launch.state()).first->second);
    }
    for (const auto& [launch, state] : updates) check_uniformity(*launch, state.grid);
    buffer.update(std::move(updates));
  });
}

extern "C" cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command,
                                             cl_mutable_command_info_khr name, size_t capacity,
                                             void* value, size_t* size) {
  return guard(__func__, [&] {
    command_info(unwrap<MutableCommand>(command), name, {capacity, value, size});
  });
}

}  // namespace indium::api
