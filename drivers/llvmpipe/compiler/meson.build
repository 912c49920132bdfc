llvmpipe_compiler_needs = [llvmpipe_abi_dep, nir_llvm_dep]
llvmpipe_workarounds = static_library('llvmpipe-workarounds', 'neon.cpp', 'workarounds.cpp',
                                  kwargs: llvm_user_settings)
llvmpipe_compiler_sources = files(
  'backend.cpp',
  'cpu_passes.cpp',
  'entry.cpp',
  'pass_list.cpp',
  'sleef.cpp',
  'widen_masks.cpp',
)
backend_deps += declare_dependency(
  link_with: static_library('llvmpipe-compiler', llvmpipe_compiler_sources,
                            link_with: llvmpipe_workarounds, dependencies: llvmpipe_compiler_needs),
  dependencies: llvmpipe_compiler_needs,
)
