scratch_dep = declare_dependency(
  link_with: static_library('test-scratch', 'scratch.cpp', dependencies: util_dep,
                            override_options: test_options),
  dependencies: util_dep,
)
compiler_path = '-DCOMPILER="@0@"'.format(indium_compiler.full_path())

compiler_client_test = executable(
  'compiler-client-test',
  'client_test.cpp',
  'features_test.cpp',
  'prefetcher_test.cpp',
  'formats_test.cpp',
  meson.project_source_root() / 'frontend/core/prefetcher.cpp',
  cpp_args: [
    '-DSAMPLES="@0@"'.format(meson.current_source_dir()),
    compiler_path,
    '-DDRIVER="@0@"'.format(get_option('drivers')[0]),
  ],
  dependencies: [compiler_client_dep, scratch_dep, test_main_dep],
  override_options: test_options,
)
test('compiler-client', compiler_client_test, depends: indium_compiler, env: opencl_test_env,
     timeout: 120)

through_loader = {
  'source': ['input_test.cpp', 'source_test.cpp'],
  # Only its children may use OpenCL.
  'faults': ['faults_test.cpp'],
}
foreach name, sources : through_loader
  test(
    'compiler-' + name,
    executable('compiler-@0@-test'.format(name), sources, cpp_args: compiler_path,
               dependencies: [opencl_test_dep, scratch_dep, test_main_dep],
               override_options: test_options),
    depends: icd,
    env: opencl_test_env,
    timeout: 300,
  )
endforeach

test('compiler-command-line', python, args: [files('command_line_test.py'), indium_compiler],
     timeout: 120)
test('compiler-translator', python, args: [files('translator_test.py'), indium_compiler])
