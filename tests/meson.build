catch2_dep = dependency('catch2')
# Tests are quick to run and slow to compile.
test_options = ['optimization=0']
catch2_version = catch2_dep.version().split('.')[0]
catch2_dep = declare_dependency(
  dependencies: catch2_dep,
  compile_args: '-DINDIUM_CATCH2_VERSION=' + catch2_version,
  include_directories: root_include,
)
test_main_dep = declare_dependency(
  link_with: static_library('test-main', 'support/main.cpp', dependencies: catch2_dep,
                            override_options: test_options),
  dependencies: catch2_dep,
)

subdir('util')
subdir('nir-lite')
subdir('compiler')
subdir('llvmpipe')
subdir('api')
subdir('kernels')
