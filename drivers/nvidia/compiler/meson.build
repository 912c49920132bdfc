libclc = dependency('libclc').get_variable('libexecdir') / 'spirv64-mesa3d-.spv'
nvidia_compiler_needs = [nvidia_abi_dep, nir_llvm_dep]
backend_deps += declare_dependency(
  link_with: static_library('nvidia-compiler', 'backend.cpp', 'instructions.cpp',
                            cpp_args: '-DINDIUM_LIBCLC="@0@"'.format(libclc),
                            dependencies: nvidia_compiler_needs),
  dependencies: nvidia_compiler_needs,
)
