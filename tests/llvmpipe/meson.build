if 'llvmpipe' not in get_option('drivers')
  subdir_done()
endif

probe_kernel = custom_target(input: 'probe_kernel.cpp', output: 'probe_kernel.o',
                             command: object_file_command)
runtime_test = executable(
  'llvmpipe-runtime-test',
  'command_test.cpp',
  'discovery_test.cpp',
  'harness.cpp',
  'pool_test.cpp',
  cpp_args: '-DPROBE_KERNEL="@0@"'.format(probe_kernel.full_path()),
  # The harness's compile_kernel comes first, and the GPU drivers need the rest of the client.
  link_args: '-Wl,--allow-multiple-definition',
  link_depends: probe_kernel,
  dependencies: [drivers_dep, test_main_dep],
  override_options: test_options,
)
test('llvmpipe-runtime', runtime_test, args: '~[fork]~[.]', timeout: 120)
test('llvmpipe-fork', runtime_test, args: '[fork]', timeout: 120)
test('llvmpipe-neon', python, args: [files('neon_test.py'), indium_compiler], timeout: 120)
if not meson.is_cross_build()
  test('numa', find_program('/usr/bin/python3', 'python3'), args: files('numa_test.py'),
       env: opencl_test_env, depends: [icd, indium_compiler])
endif
