sim_core_dep = declare_dependency(
  link_whole: static_library(
    'sim-core',
    'client.cpp',
    'clock.cpp',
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

sim_core_test = executable('sim-core-test', 'core_test.cpp', export_dynamic: true,
                           dependencies: [test_main_dep, sim_core_dep, sim_drm_dep],
                           override_options: test_options)
test('simulator core', sim_core_test,
     env: {'INDIUM_SIM_DIR': meson.current_build_dir() / 'tree', 'INDIUM_SIM_DELAY': '100000'})
