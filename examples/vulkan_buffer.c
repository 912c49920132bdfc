// Vulkan fills a buffer, a kernel changes it in place, and Vulkan reads the result. Semaphores
// order the three steps where both APIs have them. Otherwise the host waits in between.
//
//   cc vulkan_buffer.c -o vulkan_buffer -lOpenCL -lvulkan
//   INDIUM_ENABLE=vulkan ./vulkan_buffer        or INDIUM_ENABLE=nvidia
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { COUNT = 1 << 16, SIZE = COUNT * 4, ROUNDS = 20, MOST = 16 };

static const char* source =
    "kernel void add_place(global uint* data) { data[get_global_id(0)] += get_global_id(0); }";

// Both APIs return 0 for success.
#define CHECK(call) require((call) == 0, #call " failed")
#define OPENCL(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
#define VULKAN(name) ((PFN_##name)vkGetDeviceProcAddr(gpu, #name))

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static VkPhysicalDevice physical;
static VkDevice gpu;
static uint32_t family;
static VkQueue gpu_queue;
static VkCommandPool pool;

static void require(bool condition, const char* otherwise) {
  if (condition) return;
  fprintf(stderr, "vulkan_buffer: %s\n", otherwise);
  exit(1);
}

static bool device_has(const char* extension) {
  static char names[8192];
  CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof names, names, NULL));
  return strstr(names, extension) != NULL;
}

// An opaque descriptor fits only the same GPU, which has one UUID in both APIs.
static void find_same_gpu(void) {
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_1};
  VkInstance instance;
  CHECK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                 .pApplicationInfo = &application},
                         NULL, &instance));
  cl_uchar uuid[CL_UUID_SIZE_KHR];
  CHECK(clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
  VkPhysicalDevice all[MOST];
  uint32_t count = MOST;
  vkEnumeratePhysicalDevices(instance, &count, all);
  while (count-- > 0) {
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    vkGetPhysicalDeviceProperties2(
        all[count], &(VkPhysicalDeviceProperties2){
                        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id});
    if (memcmp(id.deviceUUID, uuid, sizeof uuid) == 0) physical = all[count];
  }
  require(physical != NULL, "Vulkan does not have OpenCL's device");
}

// The last family that can compute is usually one that the display does not compete for.
static void choose_family(void) {
  VkQueueFamilyProperties all[MOST];
  uint32_t count = MOST;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, all);
  for (uint32_t index = 0; index < count; ++index)
    if (all[index].queueFlags & VK_QUEUE_COMPUTE_BIT) family = index;
}

static void open_gpu(bool with_semaphores) {
  const char* extensions[] = {"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd"};
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = family, .queueCount = 1,
                                         .pQueuePriorities = &(float){1}};
  CHECK(vkCreateDevice(physical,
                       &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                             .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                                             .enabledExtensionCount = with_semaphores ? 2 : 1,
                                             .ppEnabledExtensionNames = extensions},
                       NULL, &gpu));
  vkGetDeviceQueue(gpu, family, 0, &gpu_queue);
  CHECK(vkCreateCommandPool(
      gpu,
      &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                 .queueFamilyIndex = family},
      NULL, &pool));
}

// It is either the GPU's own and can be exported, or the host can map it.
static VkBuffer create_buffer(bool is_shared, VkDeviceMemory* memory) {
  const VkFlags opaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
  const VkExternalMemoryBufferCreateInfo external = {
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, opaque};
  const VkExportMemoryAllocateInfo exported = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, NULL,
                                               opaque};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(
      gpu,
      &(VkBufferCreateInfo){
          VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, is_shared ? &external : NULL, .size = SIZE,
          .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT},
      NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu, buffer, &needs);
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
  const VkFlags wanted =
      is_shared ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (kinds.memoryTypes[type].propertyFlags & wanted) != wanted)
    require(++type < kinds.memoryTypeCount, "the GPU has no fitting memory");
  CHECK(vkAllocateMemory(gpu,
                         &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                                 is_shared ? &exported : NULL, needs.size, type},
                         NULL, memory));
  CHECK(vkBindBufferMemory(gpu, buffer, *memory, 0));
  return buffer;
}

// OpenCL owns a descriptor once it has imported it.
static cl_mem import_memory(VkDeviceMemory memory) {
  int descriptor = -1;
  CHECK(VULKAN(vkGetMemoryFdKHR)(
      gpu,
      &(VkMemoryGetFdInfoKHR){VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL, memory,
                              VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT},
      &descriptor));
  const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, descriptor, 0};
  cl_mem buffer =
      clCreateBufferWithProperties(context, properties, CL_MEM_READ_WRITE, SIZE, NULL, NULL);
  require(buffer != NULL, "OpenCL cannot import the memory");
  return buffer;
}

typedef struct {
  VkSemaphore vulkan;
  cl_semaphore_khr opencl;
} Semaphore;

static Semaphore share_semaphore(void) {
  const VkFlags opaque = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
  const VkExportSemaphoreCreateInfo exported = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                                NULL, opaque};
  Semaphore semaphore;
  CHECK(vkCreateSemaphore(
      gpu, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported, 0}, NULL,
      &semaphore.vulkan));
  int descriptor = -1;
  CHECK(VULKAN(vkGetSemaphoreFdKHR)(
      gpu,
      &(VkSemaphoreGetFdInfoKHR){VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL,
                                 semaphore.vulkan, opaque},
      &descriptor));
  const cl_semaphore_properties_khr properties[] = {
      CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
      descriptor, 0};
  semaphore.opencl = OPENCL(clCreateSemaphoreWithPropertiesKHR)(context, properties, NULL);
  require(semaphore.opencl != NULL, "OpenCL cannot import the semaphore");
  return semaphore;
}

static VkCommandBuffer begin(void) {
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(
      gpu,
      &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                     .commandPool = pool, .commandBufferCount = 1},
      &commands));
  CHECK(vkBeginCommandBuffer(
      commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  return commands;
}

static void hand_over(VkCommandBuffer commands, VkBuffer buffer, uint32_t from, uint32_t to) {
  const VkFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkBufferMemoryBarrier barrier = {
      VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, NULL, any, any, from, to, buffer, 0, SIZE};
  vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 1, &barrier, 0, NULL);
}

// Either semaphore may be null. Without one to signal, it waits for the commands.
static void submit(VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal) {
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(gpu_queue, 1,
                      &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, wait != NULL, &wait,
                                      &stage, 1, &commands, signal != NULL, &signal},
                      NULL));
  if (!signal) CHECK(vkQueueWaitIdle(gpu_queue));
}

int main(void) {
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
  require(device_has("cl_khr_external_memory_opaque_fd"),
          "the device cannot import Vulkan's memory");
  const bool with_semaphores = device_has("cl_khr_external_semaphore_opaque_fd");
  find_same_gpu();
  choose_family();
  open_gpu(with_semaphores);
  VkDeviceMemory shared_memory, host_memory;
  VkBuffer shared = create_buffer(true, &shared_memory),
           on_host = create_buffer(false, &host_memory);
  uint32_t* results = NULL;
  CHECK(vkMapMemory(gpu, host_memory, 0, SIZE, 0, (void**)&results));

  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "add_place", NULL);
  cl_mem data = import_memory(shared_memory);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
  const Semaphore none = {NULL, NULL};
  const Semaphore filled = with_semaphores ? share_semaphore() : none;
  const Semaphore computed = with_semaphores ? share_semaphore() : none;

  for (uint32_t round = 0; round < ROUNDS; ++round) {
    VkCommandBuffer commands = begin();
    vkCmdFillBuffer(commands, shared, 0, SIZE, round);
    hand_over(commands, shared, family, VK_QUEUE_FAMILY_EXTERNAL);
    submit(commands, NULL, filled.vulkan);

    if (with_semaphores)
      CHECK(OPENCL(clEnqueueWaitSemaphoresKHR)(queue, 1, &filled.opencl, NULL, 0, NULL, NULL));
    CHECK(OPENCL(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &data, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    CHECK(OPENCL(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &data, 0, NULL, NULL));
    if (with_semaphores)
      CHECK(OPENCL(clEnqueueSignalSemaphoresKHR)(queue, 1, &computed.opencl, NULL, 0, NULL, NULL));
    CHECK(with_semaphores ? clFlush(queue) : clFinish(queue));

    commands = begin();
    hand_over(commands, shared, VK_QUEUE_FAMILY_EXTERNAL, family);
    vkCmdCopyBuffer(commands, shared, on_host, 1, &(VkBufferCopy){0, 0, SIZE});
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
    submit(commands, computed.vulkan, NULL);
    for (uint32_t place = 0; place < COUNT; ++place)
      require(results[place] == round + place, "a result is wrong");
  }
  printf("%d rounds are right, %s semaphores\n", ROUNDS, with_semaphores ? "with" : "without");
  return 0;
}
