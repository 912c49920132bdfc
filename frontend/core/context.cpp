#include "frontend/core/context.hpp"

#include <algorithm>
#include <bit>

#include "frontend/check/hazards.hpp"
#include "frontend/core/limits.hpp"
#include "util/checks.hpp"
#include "util/debug.hpp"

namespace indium::core {
namespace {

bool has_own_svm(const Device* root) { return root->has_svm() && !root->shares_host_memory(); }

// Only memory that the host never touches without a command can move. Only one device can have
// memory of its own at a given address.
pipe::Placement placement(const Allocation& allocation, bool has_several_gpus) {
  if (has_several_gpus) return pipe::Placement::Host;
  const bool can_move = allocation.type == Allocation::svm
                            ? !(allocation.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)
                            : allocation.type == CL_MEM_TYPE_DEVICE_INTEL;
  return can_move ? pipe::Placement::Mirrored : pipe::Placement::Host;
}

void check_host_pages(const pipe::ResourceDesc& desc, std::span<const Device* const> roots) {
  if (desc.placement != pipe::Placement::Host) return;
  for (const Device* root : roots) {
    if (!has_own_svm(root)) continue;
    const pipe::HostPages pages = root->caps().host_pages;
    require(!desc.is_lent || pages == pipe::HostPages::Any, CL_INVALID_OPERATION,
            "a GPU of the context cannot share addresses with another");
    require(pages != pipe::HostPages::None, CL_INVALID_OPERATION,
            "a GPU of the context cannot use host memory at the host's address");
  }
}

}  // namespace

Context::Context(const Devices& devices, Properties properties, FaultCallback on_fault,
                 std::shared_ptr<gl::Context> opengl)
    : properties_(std::move(properties)),
      on_fault_(std::move(on_fault)),
      opengl_(std::move(opengl)) {
  for (const std::shared_ptr<Device>& device : devices) {
    if (std::ranges::count(devices_, device) == 0) devices_.push_back(device);
    if (std::ranges::count(roots_, &device->root()) == 0) roots_.push_back(&device->root());
  }
  if ((util::checks() & abi::CheckApi) != 0) hazards_ = std::make_shared<check::Hazards>();
}

bool Context::any_device(bool (Device::*predicate)() const) const {
  return std::ranges::any_of(roots_, predicate);
}

bool Context::all_devices(bool (Device::*predicate)() const) const {
  return std::ranges::all_of(roots_, predicate);
}

std::optional<uint32_t> Context::node() const {
  const std::optional<uint32_t> first = devices_.front()->caps().node;
  const auto is_there = [&](const auto& device) { return device->caps().node == first; };
  return std::ranges::all_of(devices_, is_there) ? first : std::nullopt;
}

uint64_t Context::max_allocation() const {
  uint64_t largest = 0;
  for (const Device* root : roots_) largest = std::max(largest, root->caps().max_allocation);
  return largest;
}

void Context::check_allocation_size(uint64_t size) const {
  require(size != 0 && size <= max_allocation(), CL_INVALID_BUFFER_SIZE,
          "the size is zero or above CL_DEVICE_MAX_MEM_ALLOC_SIZE");
}

void* Context::allocate_shared(Allocation allocation, uint64_t size, uint64_t alignment) {
  require(any_device(&Device::has_svm), CL_INVALID_OPERATION,
          "no device has shared virtual memory");
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= limits::alignment),
          CL_INVALID_VALUE, "the alignment is too large or not a power of two");
  check_allocation_size(size);
  const bool has_several_gpus = std::ranges::count_if(roots_, has_own_svm) > 1;
  const pipe::ResourceDesc desc{.size = size,
                                .alignment = alignment,
                                .placement = placement(allocation, has_several_gpus),
                                .is_lent = has_several_gpus,
                                .node = node()};
  check_host_pages(desc, roots_);
  allocation.storage = std::make_shared<Storage>(roots_, desc);
  allocation.mappings = std::make_shared<Mappings>();
  void* pointer = allocation.storage->host_memory();
  allocation.address = reinterpret_cast<uintptr_t>(pointer);
  addresses_.add(allocation);
  return pointer;
}

void Context::report_fault(const char* reason) const noexcept {
  try {
    util::debug(util::Debug::Errors, "a command failed: ", reason);
    if (!on_fault_) return;
    defer(prepare_task([context = share(*this), text = std::string(reason)](cl_int) {
      context->on_fault_(text.c_str());
    }));
  } catch (const std::exception&) {
    report_exception("context callback");  // The command's status still tells the application.
  }
}

}  // namespace indium::core
