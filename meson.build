project(
  'indium',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  # Without b_ndebug, Meson 1.4 turns on libstdc++'s assertions, which abort the host process.
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2',
                    'b_ndebug=true'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-fvisibility=hidden',
  '-fvisibility-inlines-hidden',
  # Designated initialisers leave defaulted members out on purpose.
  '-Wno-missing-field-initializers',
  language: 'cpp',
)
# The compiler and the tests compute what kernels do, in which char is signed and no product is
# fused unless the source allows it. On x86-64 C++ does the same by itself.
if host_machine.cpu_family() != 'x86_64'
  add_project_arguments('-fsigned-char', '-ffp-contract=off', language: 'cpp')
endif
root_include = include_directories('.')
assert(get_option('drivers').length() > 0, 'the drivers option must name at least one')

python = find_program('python3')

subdir('util')
subdir('nir-lite')
subdir('pipe')
subdir('compiler')
subdir('drivers')
subdir('compiler/program')
subdir('frontend')
# The library itself needs no ICD loader.
opencl_loader = dependency('OpenCL', required: get_option('tests'))
if opencl_loader.found()
  subdir('tests/support')
endif
subdir('tools')
subdir('man')
# All that an application needs.
alias_target('indium', icd)
if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
