clang_dep = cpp.find_library('clang-cpp', dirs: llvm_libdir)
spirv_tools_dep = dependency('SPIRV-Tools')

# Clang's resource directory is named after its whole version up to 15, and the major one since.
clang_header = llvm_libdir / 'clang' / (llvm_major.to_int() < 16 ? llvm_dep.version() : llvm_major)
clang_header = clang_header / 'include' / 'opencl-c-base.h'
embedded_headers = custom_target(
  input: [clang_header, 'indium.cl', 'intel_sub_groups.cl'],
  output: 'embedded_headers.cpp',
  command: [
    python, files('embed.py'), '@OUTPUT@', 'clang_header', '@INPUT0@', 'indium_header', '@INPUT1@',
    'intel_header', '@INPUT2@',
  ],
)

backend_declarations = []
backend_entries = []
foreach driver : get_option('drivers')
  backend_declarations += 'namespace @0@ { extern const compiler::Backend backend; }'.format(driver)
  backend_entries += '&@0@::backend'.format(driver)
endforeach
backend_table = configure_file(
  input: 'backends.cpp.in',
  output: 'backends.cpp',
  configuration: {
    'DECLARATIONS': '\n'.join(backend_declarations),
    'COUNT': backend_entries.length(),
    'ENTRIES': ', '.join(backend_entries),
  },
)

# These files only call into LLVM, and its headers are slow to optimise.
opencl_c_lib = static_library(
  'opencl-c',
  'clang_builtins.cpp',
  'clang_declarations.cpp',
  'clang_driver.cpp',
  'clang_macros.cpp',
  'legalize/builtin_calls.cpp',
  'legalize/code.cpp',
  'legalize/constructors.cpp',
  'legalize/empty_arrays.cpp',
  'legalize/intrinsics.cpp',
  'legalize/kernel_bodies.cpp',
  'legalize/legalize.cpp',
  'legalize/library.cpp',
  'legalize/symbols.cpp',
  'legalize/unsupported.cpp',
  'legalize/variables.cpp',
  'source_files.cpp',
  'source_text.cpp',
  'translate.cpp',
  dependencies: [util_dep, llvm_dep, clang_dep, translator_dep.as_system()],
  override_options: ['optimization=1'],
)

indium_compiler = executable(
  'indium-compiler',
  'command.cpp',
  'command_line.cpp',
  'instruction_calls.cpp',
  'jobs.cpp',
  'main.cpp',
  'missing_builtins.cpp',
  'named_passes.cpp',
  'nir_input.cpp',
  'prelude.cpp',
  'server.cpp',
  'spirv_tools.cpp',
  embedded_headers,
  backend_table,
  cpp_args: '-DINDIUM_VERSION="@0@"'.format(meson.project_version()),
  link_with: opencl_c_lib,
  link_depends: backend_programs,
  dependencies: [compiler_client_dep, nir_dep, spirv_tools_dep, backend_deps],
  install: true,
)
