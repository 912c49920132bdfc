llvmpipe_abi_dep = declare_dependency(
  link_with: static_library('llvmpipe-abi', 'abi.cpp', 'host_target.cpp', dependencies: util_dep),
  dependencies: util_dep,
)

subdir('compiler')
