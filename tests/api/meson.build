api_test = executable(
  'api-test',
  'discrete_test.cpp',
  'extension_test.cpp',
  'external_memory_test.cpp',
  'memory_test.cpp',
  'overlap_test.cpp',
  'platform_test.cpp',
  'program_test.cpp',
  'queue_test.cpp',
  'semaphore_test.cpp',
  dependencies: [test_main_dep, opencl_test_dep, spirv_test_dep, util_dep, dependency('threads')],
  override_options: test_options,
)
test('api', api_test, env: opencl_test_env, depends: [icd, indium_compiler], timeout: 300)

process_test_dep = declare_dependency(
  link_with: static_library('test-process', 'process.cpp', dependencies: opencl_test_dep,
                            override_options: test_options),
  dependencies: [test_main_dep, opencl_test_dep, dependency('dl'), dependency('threads')],
)
guest_test = executable(
  'guest-test',
  'guest_test.cpp',
  'host_test.cpp',
  'loader_test.cpp',
  cpp_args: '-DINDIUM_LIBRARY="@0@"'.format(icd.full_path()),
  dependencies: process_test_dep,
  override_options: test_options,
)
load_test = executable('load-test', 'load_test.cpp', dependencies: process_test_dep,
                       override_options: test_options)
shortage_test = executable('shortage-test', 'shortage_test.cpp', dependencies: process_test_dep,
                           override_options: test_options)
foreach name, command : {
  'guest': [guest_test, '~[fork]'],
  'fork': [guest_test, '[fork]'],
  'load': [load_test, '~[.]'],
  'allocation': [shortage_test, '[new]'],
  'address space': [shortage_test, '[address-space]'],
  'private arrays': [shortage_test, '[private]'],
}
  # A queue's backlog is bounded only while its worker has a core.
  test(name, command[0], args: command[1], env: opencl_test_env, depends: [icd, indium_compiler],
       timeout: 300, is_parallel: name != 'load')
endforeach

# The same tests and some more, on devices that do not share the host's memory.
if 'llvmpipe' in get_option('drivers')
  discrete_icd = shared_module(
    'discrete-icd',
    'discrete_driver.cpp',
    dependencies: [icd_dep, driver_deps],
    override_options: test_options,
  )
  configure_file(
    input: meson.project_source_root() / 'frontend' / 'indium.icd.in',
    output: 'discrete.icd',
    configuration: {'LIBRARY': discrete_icd.full_path()},
  )
  discrete_env = {
    'OCL_ICD_VENDORS': meson.current_build_dir(),
    'INDIUM_ENABLE': 'discrete,llvmpipe',
    'INDIUM_CACHE_DIR': meson.project_build_root() / 'test-cache',
  }
  test('api-discrete', api_test, args: '*,[discrete]', env: discrete_env,
       depends: [discrete_icd, indium_compiler], timeout: 300)
  test('unmap-discrete', shortage_test, args: '[unmap]', env: discrete_env, depends: discrete_icd)
endif
