tools_dep = declare_dependency(
  link_with: static_library('tools', 'child.cpp', 'wrapped_command.cpp', dependencies: util_dep,
                            override_options: ['optimization=0']),
  dependencies: util_dep,
)

# It links no ICD loader, so that it can report a missing one.
doctor = executable(
  'indium-doctor',
  'doctor/cache.cpp',
  'doctor/devices.cpp',
  'doctor/installation.cpp',
  'doctor/main.cpp',
  'doctor/platform.cpp',
  cpp_args: opencl_header_args,
  dependencies: [tools_dep, compiler_client_dep, dependency('dl')],
  sources: configure_file(
    output: 'configuration.hpp',
    configuration: {
      'INDIUM_VERSION': '"@0@"'.format(meson.project_version()),
      'INDIUM_ICD_DIRECTORY': '"@0@"'.format(icd_directory),
    },
  ),
  override_options: ['optimization=0'],
  install: true,
)

checker = executable('indium-check', 'check/main.cpp', dependencies: tools_dep,
                     override_options: ['optimization=0'], install: true)
profiler = executable('indium-profile', 'profile/main.cpp', 'profile/summary.cpp', 'profile/trace.cpp',
                      dependencies: [tools_dep, dependency('nlohmann_json')],
                      override_options: ['optimization=1'], install: true)

if opencl_loader.found()
  selftest = executable(
    'indium-selftest',
    'selftest/checks.cpp',
    'selftest/main.cpp',
    cpp_args: [
      '-DINDIUM_VERSION="@0@"'.format(meson.project_version()),
      '-DINDIUM_DRIVERS="@0@"'.format(' '.join(get_option('drivers'))),
    ],
    dependencies: [opencl_test_dep, tools_dep],
    override_options: ['optimization=0'],
    install: true,
  )
endif
