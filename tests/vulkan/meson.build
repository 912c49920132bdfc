has_mesa = run_command('bash', '-c', 'source "$1" && has_vulkan_packages', 'bash',
                       meson.project_source_root() / 'scripts/common.sh', check: false)
if not is_variable('sim_amdgpu') or has_mesa.returncode() != 0
  left_out += {'vulkan driver': 'libdrm-dev, Mesa 25 and vulkan-validationlayers'}
  subdir_done()
endif

# A quick part of what runs on Mesa's drivers. docs/simulators.md says how to run the rest.
vulkan_programs = [icd, indium_compiler, sim_amdgpu, selftest, doctor]
lavapipe = 'vulkan:lavapipe'
radv = 'vulkan:gfx1030'
one_seed = ['env', 'GENERATOR_SEEDS=1']
least_features = 'INDIUM_VULKAN_WITHOUT=' + ','.join(
  'shaderFloat16', 'shaderFloat64', 'workgroupMemoryExplicitLayout', 'subgroupSizeControl',
  'VK_KHR_fragment_shading_rate',
)
# lavapipe 26 loads through a null pointer in a branch that no lane takes.
lanes_left_out = []
if has_mesa_26
  lanes_left_out = ['~inactive lanes touch*']
  left_out += {'inactive lanes on lavapipe': 'Mesa 25'}
endif
vulkan_runs = {
  'lavapipe self-test': [lavapipe, selftest, 'vulkan'],
  'lavapipe memory': [lavapipe, api_test, '-#', '[#memory_test],[#external_memory_test]'],
  'lavapipe arithmetic': [lavapipe, gpu_test, '-#', '[#arithmetic_test]'],
  'lavapipe lanes': [lavapipe, lanes_tests, lanes_left_out],
  'lavapipe sub-groups': [lavapipe, dialect_tests, '-#', '[#intel_sub_groups_test]'],
  'lavapipe generated kernel': [lavapipe, one_seed, generator_tests],
  'RADV launches': [radv, gpu_test, '~[large]~[.]'],
  'RADV interop': [radv, api_test, '-#', '[#semaphore_test],[#external_memory_test]'],
  'RADV language': [radv, language_tests],
  'RADV pipes, clock and halves': [radv, builtin_tests, '-#', '[#pipes_test],[#extensions_test]'],
  'RADV soundness': [radv, soundness_tests],
  'RADV sub-groups': [radv, dialect_tests, '-#', '[#intel_sub_groups_test]'],
  'RADV with few features': [radv, 'env', least_features, gpu_test, '-#', '[#arithmetic_test]'],
  'RADV with spilled arrays': [radv, one_seed, 'INDIUM_VULKAN_PRIVATE=0', family_tests, 'aggregates'],
  # These meet the faults that the driver works around.
  'RADV constant tables': [radv, one_seed, 'GENERATOR_FIRST_SEED=1', csmith_tests],
  'RADV lane masks': [radv, one_seed, 'GENERATOR_FIRST_SEED=11', family_tests, 'aggregates'],
  'RADV array copies': [radv, one_seed, 'GENERATOR_FIRST_SEED=6', family_tests, 'mixed widths'],
}
foreach name, command : vulkan_runs
  if not (has_mesa_26 and name.startswith('RADV'))
    test('vulkan ' + name, sim, args: command, env: sim_env, depends: vulkan_programs, timeout: 300)
  endif
endforeach
test('vulkan discovery', python, args: [files('discovery_test.py'), sim.full_path()],
     env: sim_env, depends: vulkan_programs, timeout: 300)
