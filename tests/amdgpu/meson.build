# A quick part of what runs on the simulator. docs/simulators.md says how to run the rest.
amdgpu_programs = [icd, indium_compiler, sim_amdgpu, selftest]
amdgpu_runs = {
  'gfx900 self-test': ['amdgpu:gfx900', selftest, 'amdgpu'],
  'gfx900 reset': ['amdgpu:gfx900', 'env', 'INDIUM_SIM_HANG=1', gpu_test, '[reset]'],
  'gfx900 private arrays': ['amdgpu:gfx900', shortage_test, '[private],[unmap]'],
  'gfx900 scalar spills': ['amdgpu:gfx900', 'env', 'GENERATOR_SEEDS=1', family_tests, 'long kernels'],
  'gfx1010 launches': ['amdgpu:gfx1010', gpu_test, '~[large]~[.]'],
  'gfx1030 launches': ['amdgpu:gfx1030', gpu_test, '~[large]~[.]'],
  'gfx1100 launches': ['amdgpu:gfx1100', gpu_test, '~[large]~[.]'],
  'gfx1035 memory': ['amdgpu:gfx1035', api_test, '-#', '[#memory_test]'],
  'gfx1100 pipes, clock and halves': [
    'amdgpu:gfx1100', builtin_tests, '-#', '[#pipes_test],[#extensions_test]',
  ],
  'gfx1030 soundness': ['amdgpu:gfx1030', soundness_tests],
  'gfx1030 dialect': ['amdgpu:gfx1030', dialect_tests],
  'gfx1100 api': ['amdgpu:gfx1100', api_test, '~[.]~a chain of 100*'],
  'gfx1100 cooperation': ['amdgpu:gfx1100', language_tests, '-#', '[#cooperation_test]'],
  'gfx1030 csmith': ['amdgpu:gfx1030', 'env', 'GENERATOR_SEEDS=3', csmith_tests],
  # In this program, a called function wants the address of its variable in a scalar register.
  'gfx1030 csmith frame': ['amdgpu:gfx1030', 'env', 'GENERATOR_SEEDS=1', 'GENERATOR_FIRST_SEED=118',
                           csmith_tests],
  'gfx1100 generated calls': ['amdgpu:gfx1100', 'env', 'GENERATOR_SEEDS=2', family_tests, 'calls'],
}
if llvm_major.to_int() >= 19
  amdgpu_runs += {'gfx1151 launches': ['amdgpu:gfx1151', gpu_test, '~[large]~[.]']}
endif
foreach chip, seed : {'gfx900': '1030', 'gfx1030': '2228', 'gfx1100': '2137'}
  amdgpu_runs += {chip + ' generated kernel': [
    'amdgpu:' + chip, 'env', 'GENERATOR_SEEDS=1', 'GENERATOR_FIRST_SEED=' + seed, generator_tests,
  ]}
endforeach
foreach name, command : amdgpu_runs
  test('amdgpu ' + name, sim, args: command, env: sim_env, depends: amdgpu_programs, timeout: 300)
endforeach

test('amdgpu watchdog', python, env: sim_env, depends: amdgpu_programs, timeout: 300,
     args: [watchdog_test, sim.full_path(), 'amdgpu:gfx1035', gpu_test, 'AnyDriver', 'Amdgpu'])
test('amdgpu chips', python,
     args: [files('driver_test.py'), meson.project_source_root(), meson.project_build_root()],
     env: opencl_test_env, depends: amdgpu_programs, timeout: 300)
test('amdgpu workarounds', python,
     args: [files('workarounds_test.py'), indium_compiler, llvm_major])
