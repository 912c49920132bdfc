amdgpu_compiler_needs = [amdgpu_abi_dep, nir_llvm_dep, libclc_dep]
backend_deps += declare_dependency(
  link_with: static_library('amdgpu-compiler', 'backend.cpp', 'code_object.cpp', 'instructions.cpp',
                            dependencies: amdgpu_compiler_needs),
  dependencies: [amdgpu_abi_dep, nir_llvm_dep],
)
