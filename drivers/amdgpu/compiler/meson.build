amdgpu_compiler_needs = [amdgpu_abi_dep, nir_llvm_dep, libclc_dep]
amdgpu_workarounds = static_library('amdgpu-workarounds', 'patches.cpp', 'workarounds.cpp',
                                'rematerialization.cpp', kwargs: llvm_user_settings)
backend_deps += declare_dependency(
  link_with: static_library('amdgpu-compiler', 'backend.cpp', 'code_object.cpp', 'instructions.cpp',
                            'pass_list.cpp', link_with: amdgpu_workarounds,
                            dependencies: amdgpu_compiler_needs),
  dependencies: [amdgpu_abi_dep, nir_llvm_dep],
)
