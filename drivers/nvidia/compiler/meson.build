nvidia_compiler_needs = [nvidia_abi_dep, nir_llvm_dep]
nvidia_compiler_sources = files(
  'backend.cpp',
  'instructions.cpp',
  'pass_list.cpp',
  'ptx_lines.cpp',
  'text_repairs.cpp',
)
nvidia_repairs = static_library('nvidia-repairs', 'repairs.cpp', kwargs: llvm_user_settings)
backend_deps += declare_dependency(
  link_with: static_library('nvidia-compiler', nvidia_compiler_sources, link_with: nvidia_repairs,
                            dependencies: [nvidia_compiler_needs, libclc_dep]),
  dependencies: nvidia_compiler_needs,
)
