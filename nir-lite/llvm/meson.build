nir_llvm_dep = declare_dependency(
  link_with: static_library(
    'nir-lite-llvm',
    'codegen.cpp',
    'emit.cpp',
    'gcn_repairs.cpp',
    'ptx_lines.cpp',
    'ptx_repairs.cpp',
    'ptx_text_repairs.cpp',
    'source_lines.cpp',
    dependencies: [nir_dep, llvm_dep],
    # GCC mistakes how LLVM allocates its variables.
    cpp_args: cpp.get_supported_arguments('-Wno-mismatched-new-delete'),
    # LLVM's headers are slow to optimise, and the time goes inside its library.
    override_options: ['optimization=1'],
  ),
  dependencies: [nir_dep, llvm_dep.partial_dependency(link_args: true, links: true)],
)
