generator_lib = static_library(
  'kernel-generator',
  files('arithmetic.cpp', 'evaluator.cpp', 'expressions.cpp', 'printer.cpp', 'program.cpp',
        'records.cpp', 'special_statements.cpp', 'statements.cpp'),
  include_directories: root_include,
  # The host must round each operation as the kernel does.
  cpp_args: '-ffp-contract=off',
  # A long kernel gives the evaluator millions of operations.
  override_options: ['optimization=1'],
)
generator_dep = declare_dependency(
  link_with: static_library('kernel-comparison', 'comparison.cpp', link_with: generator_lib,
                            dependencies: seeded_test_dep, override_options: test_options),
  dependencies: seeded_test_dep,
)
generator_tests = executable(
  'generator-tests',
  'generator_test.cpp',
  'idiom_test.cpp',
  dependencies: generator_dep,
  override_options: test_options,
)

# Settings last for a process, so each gets a run, and seeds of its own.
generator_settings = {
  'default': {},
  'width 1': {'INDIUM_LLVMPIPE_WIDTH': '1'},
  'width 4': {'INDIUM_LLVMPIPE_WIDTH': '4', 'INDIUM_LLVMPIPE_SPECIALIZE': 'always'},
  'width 8': {'INDIUM_LLVMPIPE_WIDTH': '8', 'INDIUM_LLVMPIPE_SPECIALIZE': 'never'},
  'width 16': {'INDIUM_LLVMPIPE_WIDTH': '16', 'INDIUM_LLVMPIPE_SPECIALIZE': 'always'},
  'width 32': {'INDIUM_LLVMPIPE_WIDTH': '32', 'INDIUM_LLVMPIPE_SPECIALIZE': 'never'},
}
first_seed = 0
foreach name, settings : generator_settings
  env = opencl_test_env
  env.set('GENERATOR_FIRST_SEED', first_seed.to_string())
  env.set('INDIUM_DEBUG', 'validate')
  foreach variable, value : settings
    env.set(variable, value)
  endforeach
  test('generated kernels, ' + name, generator_tests, env: env, timeout: 300)
  first_seed += 100
endforeach

# Its own process makes no OpenCL call, so it cannot be one with the tests above.
family_tests = executable('family-tests', 'family_test.cpp', dependencies: generator_dep,
                          override_options: test_options)
# How many seeds each gets. Long kernel 4 has masks of several widths that meet, and irreducible
# kernel 11 has a sum that must not be kept in a register.
family_seeds = {
  'long kernels': 2,
  'mixed widths': 8,
  'irreducible flow': 16,
  'calls': 6,
  'locks': 8,
  'aggregates': 6,
}
foreach name, count : family_seeds
  env = seeded_test_env
  env.set('GENERATOR_FIRST_SEED', '3')
  env.set('GENERATOR_SEEDS', count.to_string())
  test('generated ' + name, family_tests, args: name, env: env, timeout: 600)
endforeach
