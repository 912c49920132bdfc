nvidia_compiler_needs = [nvidia_abi_dep, nir_llvm_dep]
nvidia_compiler_sources = files(
  'backend.cpp',
  'instructions.cpp',
  'pass_list.cpp',
  'ptx_lines.cpp',
  'text_workarounds.cpp',
)
nvidia_workarounds = static_library('nvidia-workarounds', 'workarounds.cpp',
                                    kwargs: llvm_user_settings)
backend_deps += declare_dependency(
  link_with: static_library('nvidia-compiler', nvidia_compiler_sources,
                            link_with: nvidia_workarounds,
                            dependencies: [nvidia_compiler_needs, libclc_dep]),
  dependencies: nvidia_compiler_needs,
)
