simulated_chips = ['gfx900', 'gfx1030', 'gfx1100']

if 'amdgpu' in get_option('drivers')
  sabotage_test = executable(
    'sabotage-test',
    'sabotage_test.cpp',
    'saboteur.cpp',
    dependencies: [test_main_dep, opencl_test_dep, sim_drm_headers_dep, dependency('dl')],
    cpp_args: '-DLLVM_MAJOR=' + llvm_major,
    export_dynamic: true,
    override_options: test_options,
  )
  foreach chip : simulated_chips
    test('broken submissions, ' + chip, sim, args: ['amdgpu:' + chip, sabotage_test], env: sim_env,
         depends: [sim_amdgpu, icd, indium_compiler], timeout: 300)
  endforeach
endif

vulkan_dep = dependency('vulkan', version: '>= 1.3', required: false)
radv_manifests = []
foreach name : ['radeon_icd.json', 'radeon_icd.@0@.json'.format(host_machine.cpu_family())]
  if import('fs').exists('/usr/share/vulkan/icd.d' / name)
    radv_manifests += '/usr/share/vulkan/icd.d' / name
  endif
endforeach
glslang = find_program('glslangValidator', required: false)
if not vulkan_dep.found() or radv_manifests.length() == 0 or not glslang.found() or has_mesa_26
  left_out += {'RADV on the AMD simulator': 'mesa-vulkan-drivers before 26, libvulkan-dev and glslang-tools'}
  subdir_done()
endif

radv_test = executable('radv-test', 'radv_test.cpp', 'vulkan.cpp',
                       dependencies: [test_main_dep, vulkan_dep], override_options: test_options)
radv_env = sim_env
radv_env.set('VK_ICD_FILENAMES', radv_manifests[0])
radv_env.set('VK_LOADER_LAYERS_DISABLE', '~implicit~')
radv_env.set('INDIUM_SIM_HIGH_HALVES', '1')
radv_env.set('MESA_SHADER_CACHE_DISABLE', 'true')
foreach chip : simulated_chips
  test('RADV, ' + chip, sim, args: ['amdgpu:' + chip, radv_test], env: radv_env,
       depends: sim_amdgpu, timeout: 300)
endforeach
test('RADV, gfx1030, wave32', sim,
     args: ['amdgpu:gfx1030', 'env', 'RADV_PERFTEST=cswave32', radv_test], env: radv_env,
     depends: sim_amdgpu, timeout: 300)
if 'amdgpu' in get_option('drivers')
  test('registers beside RADV', python,
       args: [files('comparison_test.py'), sim.full_path(), radv_test, sabotage_test],
       env: radv_env, depends: [sim_amdgpu, icd, indium_compiler], timeout: 300)
endif
