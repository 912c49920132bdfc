#include "frontend/core/launch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "frontend/check/launch.hpp"
#include "frontend/core/image_format.hpp"
#include "util/checks.hpp"
#include "util/debug.hpp"
#include "util/text.hpp"

namespace indium::core {
namespace {

// Appends an argument to the `used` bytes of local memory and returns its offset. No type that fits
// the argument needs more alignment than its size.
uint64_t place_local(uint64_t& used, uint64_t size) {
  const uint64_t alignment = std::bit_floor(std::clamp<uint64_t>(size, 1, abi::max_alignment));
  const uint64_t offset = saturating_add(used, alignment - 1) / alignment * alignment;
  used = saturating_add(offset, size);
  return offset;
}

// `const` on a pointer can be cast away, so it says nothing here.
Access access_of(const abi::KernelArg& arg, const Memory& memory) {
  if (arg.is_pipe) return Access::Modify;
  const bool only_read = arg.kind == abi::ArgKind::ConstantPointer ||
                         arg.access == abi::Access::ReadOnly || (memory.flags() & CL_MEM_READ_ONLY);
  return only_read ? Access::Read : Access::Modify;
}

check::Object checked_object(Memory& memory, uint64_t address) {
  using Kind = check::Object::Kind;
  const Place whole = memory.whole();
  return {.kind = memory.is_image() ? Kind::Image
                  : memory.parent() ? Kind::SubBuffer
                                    : Kind::Buffer,
          .start = address,
          .size = whole.box.end() - whole.box.offset,
          .is_read_only = (memory.flags() & CL_MEM_READ_ONLY) != 0,
          .is_write_only = (memory.flags() & CL_MEM_WRITE_ONLY) != 0,
          .texels = memory.image().extent,
          .storage = whole.storage,
          .storage_offset = whole.box.offset};
}

class LaunchBuilder {
 public:
  LaunchBuilder(cl_command_type type, const Kernel& kernel, const Arguments& arguments,
                const Device& device)
      : code_(kernel.code(device)),
        device_(device),
        addresses_(kernel.context().addresses()),
        command_(type),
        launch_{.shader = code_.shader(),
                .block = arguments.block,
                .local_size = code_.info().local_size,
                .uses_host_pointers = device.shares_host_memory() && arguments.reaches_all_usm} {
    const std::vector<abi::KernelArg>& args = code_.info().args;
    launch_.resources.reserve(args.size());
    if (util::checks() != 0) plan_checks();
    for (size_t i = 0; i < args.size(); ++i) {
      if (std::holds_alternative<Arguments::Unset>(arguments.bindings[i]))
        throw Error(CL_INVALID_KERNEL_ARGS, util::concat("argument ", i, " is not set"));
      std::visit([&](const auto& binding) { bind(args[i], binding); }, arguments.bindings[i]);
    }
    for (const void* pointer : arguments.svm_pointers) reach(pointer);
    for (const void* pointer : arguments.usm_pointers) reach(pointer);
    for (const uint64_t address : arguments.device_addresses) reach(address);
    // Listing them is slow, and pointless where nothing moves.
    if (arguments.reaches_all_usm && !kernel.context().all_devices(&Device::shares_host_memory))
      for (const std::shared_ptr<Storage>& storage : addresses_.all_usm()) use_all(storage);
  }

  Command finish(const Grid& grid) && {
    const abi::KernelInfo& info = code_.info();
    const abi::Extent3 local = resolve_local_size(grid, code_, device_);
    require(launch_.local_size <= device_.caps().local_memory - code_.limits().added_local_size,
            CL_OUT_OF_RESOURCES,
            "the kernel needs more local memory than CL_DEVICE_LOCAL_MEM_SIZE");
    if (grid.empty()) return std::move(command_);

    launch_.group_size_is_chosen = !grid.local;
    write(info.hidden_offset, hidden_fields(grid, local));
    if (info.uses_printf)
      command_.add_printing_step(std::move(launch_), info.hidden_offset,
                                 code_.executable->program());
    else
      command_.add_step(std::move(launch_));
    command_.describe_launch(info, std::move(plan_));
    return std::move(command_);
  }

 private:
  template <typename T>
  void write(uint32_t offset, const T& value) {
    std::memcpy(&launch_.block[offset], &value, sizeof value);
  }

  void plan_checks() {
    if (!device_.caps().checks_kernels)
      return util::print_line_once(
          util::concat("INDIUM_CHECK cannot check the kernels of ", device_.caps().name));
    plan_ = std::make_shared<check::LaunchPlan>(
        check::LaunchPlan{code_.executable->program(), &code_.info(), &addresses_, &device_.root(),
                          std::vector<check::Object>(code_.info().args.size())});
  }

  void plan(const abi::KernelArg& arg, check::Object object) {
    object.name = arg.name;
    object.is_read_only |= arg.kind == abi::ArgKind::ConstantPointer;
    plan_->arguments[&arg - code_.info().args.data()] = std::move(object);
  }

  void bind(const abi::KernelArg&, Arguments::Unset) {}

  void bind(const abi::KernelArg& arg, Arguments::InBlock) {
    if (plan_ && arg.kind != abi::ArgKind::Value) plan(arg, {.kind = check::Object::Kind::Null});
  }

  void bind(const abi::KernelArg& arg, Arguments::LocalBytes local) {
    const uint64_t offset = place_local(launch_.local_size, local.size);
    write(arg.offset, offset);
    if (plan_)
      plan(arg, {.kind = check::Object::Kind::Local,
                 .start = abi::local_origin + offset,
                 .size = local.size});
  }

  void bind(const abi::KernelArg& arg, Arguments::SharedPointer shared) {
    write(arg.offset, shared.pointer);
    reach(shared.pointer);
    const std::optional<Allocation> allocation = addresses_.find(shared.pointer);
    if (allocation)
      note_object(arg, allocation->address, allocation->storage->size());
    else if (shared.pointer != nullptr)
      note_unknown_object(arg);
    if (!plan_) return;
    if (const std::optional<Allocation> known =
            allocation ? allocation : addresses_.find_freed(shared.pointer))
      plan(arg, check::Object::of(*known, !allocation));
    else if (shared.pointer == nullptr)
      plan(arg, {.kind = check::Object::Kind::Null});
  }

  void bind(const abi::KernelArg& arg, Arguments::DeviceAddress bare) {
    write(arg.offset, bare.address);
    reach(bare.address);
    note_unknown_object(arg);
  }

  void bind(const abi::KernelArg& arg, const std::weak_ptr<Memory>& weak) {
    const std::shared_ptr<Memory> memory = weak.lock();
    require(memory != nullptr, CL_INVALID_KERNEL_ARGS, "an argument has been released");
    const uint64_t address = use(memory->whole(), access_of(arg, *memory));
    note_object(arg, address, memory->whole().box.extent[0]);
    if (plan_) plan(arg, checked_object(*memory, address));
    if (!memory->is_image()) return write(arg.offset, address);
    const ImageLayout& image = memory->image();
    require(supports_format(device_, image.format, image.kind), CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the device lacks the format of an image argument");
    const std::shared_ptr<pipe::ImageView> view =
        arg.access == abi::Access::ReadOnly ? memory->image_view(device_) : nullptr;
    write(arg.offset, view ? view->descriptor() : image.descriptor(address));
    if (view) launch_.views.push_back(view);
  }

  void note_object(const abi::KernelArg& arg, uint64_t address, uint64_t size) {
    if (arg.kind != abi::ArgKind::GlobalPointer) return;
    for (const auto& [start, end] : objects_)
      launch_.arguments_overlap |= start < address + size && address < end;
    objects_.reserve(code_.info().args.size());
    objects_.emplace_back(address, address + size);
  }

  // Only here is the program's word needed, and taken.
  void note_unknown_object(const abi::KernelArg& arg) {
    if (!arg.is_restrict) note_object(arg, 0, UINT64_MAX);
  }

  void reach(const void* pointer) {
    require(device_.has_svm(), CL_INVALID_OPERATION, "the device has no shared virtual memory");
    // Shared memory may hold pointers to anything else of the host's.
    launch_.uses_host_pointers = device_.shares_host_memory();
    if (const std::optional<Allocation> allocation = addresses_.find(pointer))
      return use_all(allocation->storage);
    require(!pointer || device_.shares_host_memory(), CL_INVALID_OPERATION,
            "a pointer is outside all allocations, and the device has no system SVM");
  }

  // An address outside every buffer is legal as long as the kernel does not follow it.
  void reach(uint64_t address) {
    if (const std::shared_ptr<Storage> storage = addresses_.find_buffer(device_, address))
      use_all(storage);
  }

  void use_all(const std::shared_ptr<Storage>& storage) {
    use({storage, Box::linear(0, storage->size())}, Access::Modify);
  }

  // Returns the place's device address.
  uint64_t use(Place place, Access access) {
    const uint64_t address =
        launch_.resources.emplace_back(place.storage->resource(device_))->address() +
        place.box.offset;
    command_.use_on_device(std::move(place), access);
    return address;
  }

  abi::HiddenFields hidden_fields(const Grid& grid, const abi::Extent3& local) {
    abi::HiddenFields hidden{.global_offset = grid.offset,
                             .global_size = grid.global,
                             .enqueued_local_size = local,
                             .work_dim = grid.dimensions};
    for (size_t axis = 0; axis < local.size(); ++axis)
      hidden.group_count[axis] = util::divide_up(grid.global[axis], local[axis]);
    require(volume(hidden.group_count) != UINT64_MAX, CL_OUT_OF_RESOURCES,
            "the number of work-groups does not fit 64 bits");
    if (ProgramVariables globals = code_.executable->globals(); globals.resource) {
      hidden.program_globals = globals.address;
      launch_.resources.push_back(std::move(globals.resource));
    }
    return hidden;
  }

  const KernelCode& code_;
  const Device& device_;
  const AddressBook& addresses_;
  Command command_;
  pipe::Launch launch_;
  std::shared_ptr<check::LaunchPlan> plan_;
  std::vector<std::pair<uint64_t, uint64_t>> objects_;  // Of the global pointers, as start and end.
};

}  // namespace

Command launch_command(cl_command_type type, const Kernel& kernel, const Arguments& arguments,
                       const Grid& grid, const Device& device) {
  return LaunchBuilder(type, kernel, arguments, device).finish(grid);
}

uint64_t local_memory_size(const abi::KernelInfo& info, const Arguments& arguments) {
  uint64_t used = info.local_size;
  bool awaits_size = false;
  for (size_t i = 0; i < info.args.size(); ++i) {
    if (const auto* local = std::get_if<Arguments::LocalBytes>(&arguments.bindings[i]))
      place_local(used, local->size);
    else
      awaits_size |= info.args[i].kind == abi::ArgKind::LocalPointer;
  }
  // Programs give such an argument all that is left, so the padding before it must count already.
  return awaits_size ? place_local(used, abi::max_alignment) : used;
}

}  // namespace indium::core
