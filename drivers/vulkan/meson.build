vulkan_abi_dep = declare_dependency(
  link_with: static_library('vulkan-abi', 'abi.cpp', dependencies: util_dep),
  dependencies: util_dep,
)

vulkan_sources = files(
  'adapter.cpp',
  'api.cpp',
  'description.cpp',
  'device.cpp',
  'driver_call.cpp',
  'gpu.cpp',
  'manifests.cpp',
  'memory.cpp',
  'queue.cpp',
  'semaphore.cpp',
  'shader.cpp',
)
# Vulkan's drivers are opened at run time, so only its headers are needed.
vulkan_needs = [
  vulkan_abi_dep,
  driver_common_dep,
  dependency('libdrm').partial_dependency(compile_args: true, includes: true),
  dependency('nlohmann_json'),
  dependency('vulkan', version: '>= 1.3.239').partial_dependency(compile_args: true,
                                                                 includes: true),
]
driver_deps += declare_dependency(
  link_with: static_library('vulkan', vulkan_sources, dependencies: vulkan_needs),
  dependencies: vulkan_needs,
)

subdir('compiler')
