selftest = executable(
  'indium-selftest',
  'selftest/checks.cpp',
  'selftest/main.cpp',
  cpp_args: [
    '-DINDIUM_VERSION="@0@"'.format(meson.project_version()),
    '-DINDIUM_DRIVERS="@0@"'.format(' '.join(get_option('drivers'))),
  ],
  dependencies: [opencl_test_dep, util_dep],
  override_options: ['optimization=0'],
  install: true,
)
