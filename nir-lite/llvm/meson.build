# For a library whose files include LLVM's C++ headers.
llvm_user_settings = {
  'dependencies': [nir_dep, llvm_dep],
  # GCC mistakes how LLVM allocates its variables.
  'cpp_args': cpp.get_supported_arguments('-Wno-mismatched-new-delete'),
  # LLVM's headers are slow to optimise, and the time goes inside its library.
  'override_options': ['optimization=1'],
}
nir_llvm_dep = declare_dependency(
  link_with: static_library(
    'nir-lite-llvm',
    'codegen.cpp',
    'debug_types.cpp',
    'diagnostics.cpp',
    'emit.cpp',
    'source_lines.cpp',
    'strided_loops.cpp',
    kwargs: llvm_user_settings,
  ),
  dependencies: [nir_dep, llvm_dep.partial_dependency(link_args: true, links: true)],
)
