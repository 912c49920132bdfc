#include "drivers/vulkan/api.hpp"

#include "drivers/common/library.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::vulkan {
namespace {

using pipe::Status;

template <typename Pointer>
void bind(PFN_vkGetInstanceProcAddr find, VkInstance instance, const char* name,
          Pointer& function) {
  function = reinterpret_cast<Pointer>(find(instance, name));
  if (function == nullptr)
    throw pipe::Error(Status::DeviceLost, util::concat("it does not offer ", name));
}

Instance create_instance(PFN_vkGetInstanceProcAddr find) {
  PFN_vkCreateInstance create = nullptr;
  bind(find, VK_NULL_HANDLE, "vkCreateInstance", create);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Indium",
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  Instance instance;
  check(create(&info, nullptr, &instance.handle), "start Vulkan");
#define BIND(name) bind(find, instance.handle, "vk" #name, instance.vk##name);
  INSTANCE_FUNCTIONS(BIND)
  return instance;
}

}  // namespace

Instance Instance::of_driver(const std::string& library) {
  const common::Library driver(library.c_str());
  VkResult(VKAPI_PTR * negotiate)(uint32_t*) = nullptr;
  PFN_vkGetInstanceProcAddr find = nullptr;
  driver.bind("vk_icdNegotiateLoaderICDInterfaceVersion", negotiate);
  driver.bind("vk_icdGetInstanceProcAddr", find);
  // From this version on, a driver takes an application's Vulkan version that is newer than its
  // own.
  uint32_t interface_version = 5;
  check(negotiate(&interface_version), "agree on an interface");
  return create_instance(find);
}

Instance Instance::of_loader() {
  PFN_vkGetInstanceProcAddr find = nullptr;
  common::Library("libvulkan.so.1").bind("vkGetInstanceProcAddr", find);
  Instance instance = create_instance(find);
  instance.may_have_layers = true;
  return instance;
}

void check(VkResult result, const char* doing) {
  if (result >= VK_SUCCESS) return;
  const auto fail = [&](Status status, const auto&... reason) {
    throw pipe::Error(status, util::concat("cannot ", doing, ": ", reason...));
  };
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return fail(Status::OutOfMemory, "the host is out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS: return fail(Status::OutOfMemory, "the GPU is out of memory");
    case VK_ERROR_DEVICE_LOST:
      return fail(Status::DeviceLost,
                  "the GPU was lost, as it is when a kernel makes a stray access or a work-group "
                  "runs for longer than the system's watchdog allows");
    default: return fail(Status::OutOfResources, "Vulkan error ", static_cast<int>(result));
  }
}

}  // namespace indium::vulkan
