sim_core_dep = declare_dependency(
  link_whole: static_library(
    'sim-core',
    'client.cpp',
    'file_tree.cpp',
    'interpose.cpp',
    'memory.cpp',
    'report.cpp',
    'scheduler.cpp',
    dependencies: [util_dep, sim_drm_headers_dep],
    override_options: ['optimization=1'],
  ),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  dependencies: [util_dep, sim_drm_headers_dep, dependency('dl')],
)
