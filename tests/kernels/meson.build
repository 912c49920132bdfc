builtin_tests = executable(
  'builtin-tests',
  'builtin_integer_test.cpp',
  'builtin_math_test.cpp',
  'extensions_test.cpp',
  'formulas.cpp',
  'image_functions_test.cpp',
  'pipes_test.cpp',
  'printf_test.cpp',
  'work_group_functions_test.cpp',
  '../../frontend/core/printf.cpp',
  dependencies: [test_main_dep, opencl_test_dep],
  override_options: test_options,
)
test('builtins', builtin_tests, env: opencl_test_env, timeout: 300)

language_tests = executable(
  'language-tests',
  'cooperation_test.cpp',
  'language_test.cpp',
  'spirv_test.cpp',
  dependencies: [test_main_dep, opencl_test_dep, spirv_test_dep],
  override_options: test_options,
)
test('language', language_tests, env: opencl_test_env, timeout: 300)

dialect_tests = executable(
  'dialect-tests',
  'clang_builtins_test.cpp',
  'dialect_test.cpp',
  'intel_sub_groups_test.cpp',
  'wide_integer_test.cpp',
  dependencies: [test_main_dep, opencl_test_dep],
  override_options: test_options,
)
test('dialect', dialect_tests, env: opencl_test_env, timeout: 300)

soundness_tests = executable(
  'soundness-tests',
  'addresses_test.cpp',
  'calls_test.cpp',
  'control_flow_test.cpp',
  'loops_test.cpp',
  'open_values_test.cpp',
  'progress_test.cpp',
  dependencies: [test_main_dep, opencl_test_dep],
  override_options: test_options,
)
foreach name, settings : {
  'soundness': {},
  'soundness, scalar': {'INDIUM_LLVMPIPE_WIDTH': '1'},
  'soundness, wide': {'INDIUM_LLVMPIPE_WIDTH': '16', 'INDIUM_LLVMPIPE_SPECIALIZE': 'always'},
}
  env = opencl_test_env
  env.set('INDIUM_DEBUG', 'validate')
  foreach variable, value : settings
    env.set(variable, value)
  endforeach
  test(name, soundness_tests, env: env, timeout: 300)
endforeach

subdir('seeded')
subdir('generator')
subdir('csmith')

lanes_tests = executable('lanes-tests', 'lanes_test.cpp',
                         dependencies: [test_main_dep, opencl_test_dep],
                         override_options: test_options)
test('lanes', lanes_tests, env: opencl_test_env, timeout: 120)
specialised_env = opencl_test_env
specialised_env.set('INDIUM_LLVMPIPE_SPECIALIZE', 'always')
test('lanes, specialised', lanes_tests, env: specialised_env, timeout: 120)
widest_env = opencl_test_env
widest_env.set('INDIUM_LLVMPIPE_WIDTH', '64')
test('lanes, widest', lanes_tests, args: '*halves', env: widest_env, timeout: 120)
