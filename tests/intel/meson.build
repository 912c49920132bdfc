intel_compiler_test = executable('intel-compiler-test', 'compiler_test.cpp',
                                 dependencies: [test_main_dep, intel_dep, intel_compiler_dep],
                                 override_options: test_options)
test('intel compiler', intel_compiler_test, suite: 'intel')
# SPIRV-Tools checks each kernel before it is printed.
test('intel SPIR-V', indium_compiler, suite: 'intel',
     args: ['--driver', 'intel', '--emit', 'asm', '-cl-std=CL3.0', files('../gpu/features.cl')])

intel_device_test = executable('intel-device-test', 'device_test.cpp',
                               dependencies: [test_main_dep, opencl_test_dep],
                               override_options: test_options)

if not is_variable('sim_intel') or not has_file['libocloc.so']
  left_out += {'intel driver on its simulator': 'the simulator and intel-opencl-icd'}
  subdir_done()
endif
# A quick part of what runs on the simulator. docs/simulators.md says how to run the rest.
intel_programs = [icd, indium_compiler, sim_intel, selftest]
intel_runs = {
  'skl features': ['intel:skl', intel_device_test],
  'skl arithmetic': ['intel:skl', gpu_test, '-#', '[#arithmetic_test]'],
  'skl conversions': ['intel:skl', builtin_tests, 'conversions round*'],
  'skl pipes and halves': ['intel:skl', builtin_tests, '-#', '[#pipes_test],[#extensions_test]'],
  'skl memory': ['intel:skl', api_test, '-#', '[#memory_test],[#external_memory_test]'],
  'skl reset': ['intel:skl', 'env', 'INDIUM_SIM_HANG=1', gpu_test, '[reset]'],
  'skl generated kernels': ['intel:skl', 'env', 'GENERATOR_SEEDS=1', generator_tests],
  'skl early returns': ['intel:skl', lanes_tests, '*have returned*'],
  'icl private arrays': ['intel:icl', gpu_test, 'a huge private array*'],
  'icl self-test': ['intel:icl', selftest, 'intel'],
  'tgl features': ['intel:tgl', intel_device_test],
  'tgl arithmetic': ['intel:tgl', gpu_test, '-#', '[#arithmetic_test]'],
  'tgl variants': ['intel:tgl', gpu_test, '-#', '[#variant_test]'],
  'tgl dialect': ['intel:tgl', dialect_tests, '-#', '[#intel_sub_groups_test],[#wide_integer_test]'],
  'tgl soundness': ['intel:tgl', soundness_tests],
  'tgl private arrays': ['intel:tgl', shortage_test, '[private]'],
  'tgl self-test': ['intel:tgl', selftest, 'intel'],
  'tgl language': ['intel:tgl', language_tests, 'generic pointers,*power of two*'],
  'tgl generated kernels': ['intel:tgl', 'env', 'GENERATOR_SEEDS=1', 'GENERATOR_FIRST_SEED=1',
                            generator_tests],
}
foreach name, command : intel_runs
  test('intel ' + name, sim, args: command, env: sim_env, depends: intel_programs, suite: 'intel',
       timeout: 300)
endforeach
test('intel watchdog', python, env: sim_env, depends: intel_programs, suite: 'intel', timeout: 300,
     args: [watchdog_test, sim.full_path(), 'intel:skl', gpu_test, 'AnyDriver', 'Intel'])
test('intel discovery', python, args: [files('discovery_test.py'), sim.full_path(), indium_compiler],
     env: sim_env, depends: intel_programs, suite: 'intel', timeout: 300)
