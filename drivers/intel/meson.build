# IGC is needed only at run time, and not even its headers are needed here.
dependency('libdrm')

intel_abi_dep = declare_dependency(
  link_with: static_library('intel-abi', 'abi.cpp', 'igc/installation.cpp', dependencies: util_dep),
  dependencies: [util_dep, dependency('dl')],
)

intel_sources = files(
  'chips.cpp',
  'engine.cpp',
  'gpu.cpp',
  'i915.cpp',
  'media_pipeline.cpp',
  'shader.cpp',
)
intel_needs = [intel_abi_dep, driver_common_dep]
intel_dep = declare_dependency(
  link_with: static_library('intel', intel_sources, dependencies: intel_needs),
  dependencies: intel_needs,
)
driver_deps += intel_dep

backend_programs += executable('indium-igc', 'igc/main.cpp', dependencies: intel_abi_dep,
                               install: true, install_dir: get_option('libexecdir'))

subdir('compiler')
