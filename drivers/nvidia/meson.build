nvidia_abi_dep = declare_dependency(
  link_with: static_library('nvidia-abi', 'abi.cpp', dependencies: util_dep),
  dependencies: util_dep,
)

nvidia_sources = files(
  'block_cache.cpp',
  'channel.cpp',
  'clock.cpp',
  'cuda.cpp',
  'gpu.cpp',
  'image_view.cpp',
  'memory.cpp',
  'screen.cpp',
  'semaphore.cpp',
  'shader.cpp',
  'staging.cpp',
  'transfer.cpp',
)
nvidia_needs = [nvidia_abi_dep, driver_common_dep]
driver_deps += declare_dependency(
  link_with: static_library('nvidia', nvidia_sources, dependencies: nvidia_needs),
  dependencies: nvidia_needs,
)

subdir('compiler')
