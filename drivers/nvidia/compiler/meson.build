nvidia_compiler_needs = [nvidia_abi_dep, nir_llvm_dep]
backend_deps += declare_dependency(
  link_with: static_library('nvidia-compiler', 'backend.cpp', 'instructions.cpp',
                            dependencies: [nvidia_compiler_needs, libclc_dep]),
  dependencies: nvidia_compiler_needs,
)
