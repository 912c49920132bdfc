compiler_client_test = executable(
  'compiler-client-test',
  'client_test.cpp',
  'formats_test.cpp',
  'scratch.cpp',
  cpp_args: [
    '-DSAMPLES="@0@"'.format(meson.current_source_dir()),
    '-DCOMPILER="@0@"'.format(indium_compiler.full_path()),
    '-DDRIVER="@0@"'.format(get_option('drivers')[0]),
  ],
  dependencies: [compiler_client_dep, test_main_dep],
  override_options: test_options,
)
test('compiler-client', compiler_client_test, depends: indium_compiler, env: opencl_test_env,
     timeout: 120)

test(
  'compiler-source',
  executable('compiler-source-test', 'source_test.cpp', dependencies: [opencl_test_dep, test_main_dep],
             override_options: test_options),
  depends: indium_compiler,
  env: opencl_test_env,
  timeout: 120,
)

test('compiler-command-line', python, args: [files('command_line_test.py'), indium_compiler],
     timeout: 120)
