nir_test_sources = files(
  'fold_test.cpp',
  'gang_test.cpp',
  'lower_test.cpp',
  'random_flow_test.cpp',
  'runner_test.cpp',
  'spirv_test.cpp',
  'spirv_writer_test.cpp',
  'text_test.cpp',
  'unrolling_test.cpp',
)
test(
  'nir-lite',
  executable('nir-lite-tests', nir_test_sources,
             dependencies: [test_main_dep, nir_dep, spirv_test_dep, spirv_tools_dep],
             override_options: test_options),
  timeout: 300,
)
