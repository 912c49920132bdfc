# The library's half. The program is in program/, which comes after the drivers.
llvm_libdir = llvm_dep.get_variable(configtool: 'libdir')
# Debian's pkg-config file names the wrong directory, so ask the linker.
translator_library = run_command(
  cpp.cmd_array(), '-B', translator_dep.get_variable('libdir'),
  '-print-file-name=libLLVMSPIRVLib.so',
  check: true,
).stdout().strip()

# For the compiler halves of the drivers that take their math from it.
libclc_files = []
drivers = get_option('drivers')
if 'nvidia' in drivers or 'amdgpu' in drivers or 'vulkan' in drivers
  libclc_files += dependency('libclc').get_variable('libexecdir') / 'spirv64-mesa3d-.spv'
  libclc_dep = declare_dependency(compile_args: '-DINDIUM_LIBCLC="@0@"'.format(libclc_files[0]))
endif

build_info = custom_target(
  output: 'build_info.cpp',
  depfile: 'build_info.d',
  command: [
    python, files('build_info.py'),
    '--root', meson.project_source_root(),
    '--output', '@OUTPUT@',
    '--depfile', '@DEPFILE@',
    '--libdir', get_option('prefix') / get_option('libdir'),
    '--program', get_option('prefix') / get_option('bindir') / 'indium-compiler',
    '--versions', meson.project_version(), llvm_dep.version(), translator_dep.version(),
    '--libraries', llvm_libdir / 'libLLVM.so', llvm_libdir / 'libclang-cpp.so',
    translator_library, libclc_files,
  ],
)

compiler_client_sources = files(
  'ahead.cpp',
  'cache.cpp',
  'client.cpp',
  'connection.cpp',
  'features.cpp',
  'include_record.cpp',
  'notes.cpp',
  'options.cpp',
  'pool.cpp',
  'program_binary.cpp',
  'protocol.cpp',
)
compiler_client_dep = declare_dependency(
  link_with: static_library('compiler-client', compiler_client_sources, build_info,
                            dependencies: util_dep),
  dependencies: util_dep,
)
