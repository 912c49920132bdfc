llvmpipe_abi_dep = declare_dependency(
  link_with: static_library('llvmpipe-abi', 'abi.cpp', 'host_target.cpp', dependencies: util_dep),
  dependencies: util_dep,
)

llvmpipe_sources = files(
  'autotuner.cpp',
  'batch_runner.cpp',
  'dma_buf.cpp',
  'grid.cpp',
  'imports.cpp',
  'kernel.cpp',
  'launch.cpp',
  'machine.cpp',
  'memory.cpp',
  'numa.cpp',
  'pool.cpp',
  'screen.cpp',
  'shader.cpp',
  'thread.cpp',
  'transfer.cpp',
  'work_stealing.cpp',
)
llvmpipe_needs = [llvmpipe_abi_dep, driver_common_dep]
driver_deps += declare_dependency(
  link_with: static_library('llvmpipe', llvmpipe_sources, dependencies: llvmpipe_needs),
  dependencies: llvmpipe_needs,
)

subdir('compiler')
