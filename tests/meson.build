catch2_dep = dependency('catch2')
# Tests are quick to run and slow to compile.
test_options = ['optimization=0']
catch2_version = catch2_dep.version().split('.')[0]
catch2_dep = declare_dependency(
  dependencies: catch2_dep,
  compile_args: '-DINDIUM_CATCH2_VERSION=' + catch2_version,
  include_directories: root_include,
)
test_main_dep = declare_dependency(
  link_with: static_library('test-main', 'support/main.cpp', dependencies: catch2_dep,
                            override_options: test_options),
  dependencies: catch2_dep,
)

opencl_test_env = environment({
  'OCL_ICD_VENDORS': meson.project_build_root() / 'vendors',
  'INDIUM_CACHE_DIR': meson.project_build_root() / 'test-cache',
})

spirv_test_dep = declare_dependency(
  link_with: static_library('test-spirv', 'support/spirv.cpp', include_directories: root_include,
                            dependencies: spirv_tools_dep, override_options: test_options),
)

# Makes an object file like those that llvmpipe generates, for tests that load one.
object_file_command = [
  cpp.cmd_array(), '-O1', '-g', '-fPIC', '-fno-stack-protector', '-c', '@INPUT@', '-o', '@OUTPUT@',
]

# Meson remembers the answer of find_library and has_header for good, so a package that is installed
# later would stay missing. These are asked anew whenever the build is configured.
has_file = {}
foreach library : ['libiga64.so', 'libocloc.so']
  path = run_command(cpp.cmd_array(), '-print-file-name=' + library, check: true).stdout().strip()
  has_file += {library: path != library}
endforeach
has_file += {
  'iga/iga.h': run_command(cpp.cmd_array(), '-E', '-xc++', '-include', 'iga/iga.h', '/dev/null',
                           check: false).returncode() == 0,
}
# Groups of tests that cannot be built, with what they need.
left_out = {}

subdir('util')
subdir('nir-lite')
subdir('passes')
subdir('compiler')
subdir('fuzz')
subdir('llvmpipe')
subdir('api')
subdir('kernels')
subdir('gpu')
if 'nvidia' in get_option('drivers')
  subdir('nvidia')
endif
subdir('sim')
if 'amdgpu' in get_option('drivers')
  subdir('amdgpu')
endif
if 'intel' in get_option('drivers')
  subdir('intel')
endif
if 'vulkan' in get_option('drivers')
  subdir('vulkan')
endif
subdir('check')
if meson.is_cross_build()
  left_out += {
    'clients, numa and tools': 'a Python that can load the library',
    'debugger': 'a gdb that can run the programs',
    'install and interop': 'a native build',
  }
else
  subdir('interop')
  subdir('clients')
  subdir('install')
endif
subdir('structure')

reasons = ''
foreach group, need : left_out
  reason = '@0@: needs @1@'.format(group, need)
  reasons += reason + '\n'
  test(group, python, args: ['-c', 'import sys; print("SKIPPED:", sys.argv[1]); exit(77)', reason])
endforeach
configure_file(output: 'left-out.txt', command: ['printf', '%s', reasons], capture: true)
