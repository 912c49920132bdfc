amdgpu_abi_dep = declare_dependency(
  link_with: static_library('amdgpu-abi', 'abi.cpp', dependencies: util_dep,
                            cpp_args: '-DINDIUM_LLVM_MAJOR=' + llvm_major),
  dependencies: util_dep,
)

amdgpu_sources = files(
  'chips.cpp',
  'commands.cpp',
  'device.cpp',
  'gpu.cpp',
  'ring.cpp',
  'shader.cpp',
)
amdgpu_needs = [
  amdgpu_abi_dep,
  driver_common_dep,
  dependency('libdrm_amdgpu').partial_dependency(compile_args: true, includes: true),
]
driver_deps += declare_dependency(
  link_with: static_library('amdgpu', amdgpu_sources, dependencies: amdgpu_needs),
  dependencies: amdgpu_needs,
)

subdir('compiler')
