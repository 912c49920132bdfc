csmith_tests = executable(
  'csmith-tests',
  'csmith_test.cpp',
  'host.cpp',
  'rewrite.cpp',
  dependencies: seeded_test_dep,
  override_options: test_options,
)
csmith_env = seeded_test_env
csmith_env.set('GENERATOR_SEEDS', '12')
test('csmith', csmith_tests, env: csmith_env, timeout: 600)
