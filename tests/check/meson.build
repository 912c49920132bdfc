if 'llvmpipe' not in get_option('drivers')
  subdir_done()
endif

check_tests = executable(
  'check-tests',
  'host_test.cpp',
  'kernels_test.cpp',
  cpp_args: '-DKERNELS="@0@"'.format(meson.current_source_dir() / 'kernels'),
  dependencies: [test_main_dep, opencl_test_dep, spirv_test_dep],
  override_options: test_options,
)
checking_env = opencl_test_env
checking_env.set('INDIUM_CHECK', 'all')
checking_env.set('INDIUM_DEBUG', 'validate')
test('checks', check_tests, env: checking_env, timeout: 300)
unoptimised_env = checking_env
unoptimised_env.set('TEST_OPTIONS', '-cl-opt-disable')
test('checks, unoptimised', check_tests, args: ['-#', '[#kernels_test]'], env: unoptimised_env,
     timeout: 300)

# Right programs stay right, and get no report.
one_seed = ['env', 'GENERATOR_SEEDS=1']
foreach name, command : {
  'language': [language_tests],
  'dialects': [dialect_tests],
  'pipes and halves': [builtin_tests, '-#', '[#pipes_test],[#extensions_test]'],
  'generated kernel': [one_seed, generator_tests],
  'aggregates': [one_seed, family_tests, 'aggregates'],
}
  test('checked ' + name, checker, args: command, env: opencl_test_env, timeout: 300)
endforeach

if meson.is_cross_build()
  subdir_done()
endif

# The tutorial's remarks are those on vector code.
tools_env = opencl_test_env
tools_env.set('INDIUM_LLVMPIPE_WIDTH', '8')
tools_env.set('PYTHONWARNINGS', 'ignore')  # Debian 13's PyOpenCL warns when it is imported.
test('tools', python, env: tools_env, timeout: 300,
     args: [files('tools_test.py'), meson.project_source_root(), meson.project_build_root()],
     depends: [icd, indium_compiler, checker, profiler, selftest])
