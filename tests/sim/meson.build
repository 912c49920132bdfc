sim_drm_dep = dependency('libdrm', required: false, include_type: 'system')
if not sim_drm_dep.found()
  left_out += {'GPU simulators': 'libdrm-dev'}
  subdir_done()
endif
sim_drm_headers_dep = sim_drm_dep.partial_dependency(compile_args: true, includes: true)

# A test runs on a simulator as: sim, args: ['DRIVER:CHIP', program], env: sim_env.
sim = find_program(meson.project_source_root() / 'scripts' / 'sim')
sim_env = opencl_test_env
sim_env.set('INDIUM_SIM_BUILD', meson.project_build_root())

# From Mesa 26 on, RADV uses instructions and sync files that the AMD simulator lacks.
has_mesa_26 = run_command('sh', '-c', 'dpkg-query -W -f \'${Version}\' mesa-vulkan-drivers',
                          check: false).stdout().version_compare('>= 26')

subdir('core')
subdir('amdgpu')
subdir('intel')
