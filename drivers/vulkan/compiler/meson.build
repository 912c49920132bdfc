vulkan_compiler_needs = [vulkan_abi_dep, nir_dep, dependency('SPIRV-Tools')]
backend_deps += declare_dependency(
  link_with: static_library(
    'vulkan-compiler',
    'accesses.cpp',
    'arrays.cpp',
    'backend.cpp',
    'floats.cpp',
    'integers.cpp',
    'launch.cpp',
    'memory_writer.cpp',
    'pass_list.cpp',
    'pointers.cpp',
    'workarounds.cpp',
    'retype.cpp',
    'sharing.cpp',
    'writer.cpp',
    dependencies: [vulkan_compiler_needs, libclc_dep],
  ),
  dependencies: vulkan_compiler_needs,
)
