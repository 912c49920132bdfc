intel_compiler_needs = [intel_abi_dep, nir_dep, dependency('SPIRV-Tools'), dependency('yaml-0.1')]
igc_from_compiler = run_command(
  python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libexecdir') / 'indium-igc',
  get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()
intel_compiler_dep = declare_dependency(
  link_with: static_library(
    'intel-compiler',
    'adapt_floats.cpp',
    'adapt_integers.cpp',
    'adapt_joins.cpp',
    'backend.cpp',
    'igc.cpp',
    'parameters.cpp',
    'pass_list.cpp',
    'yaml.cpp',
    'ze_info.cpp',
    'zebin.cpp',
    cpp_args: '-DINDIUM_INSTALLED_IGC="@0@"'.format(igc_from_compiler),
    dependencies: intel_compiler_needs,
  ),
  dependencies: intel_compiler_needs,
)
backend_deps += intel_compiler_dep
