seeded_test_dep = declare_dependency(
  link_with: static_library('test-seeded', 'runner.cpp', 'variant.cpp',
                            dependencies: [catch2_dep, opencl_test_dep],
                            override_options: test_options),
  dependencies: [test_main_dep, opencl_test_dep],
)

seeded_test_env = opencl_test_env
seeded_test_env.set('INDIUM_DEBUG', 'errors,validate')
