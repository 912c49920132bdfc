test('intel-compiler', executable('intel-compiler-test', 'compiler_test.cpp',
                                  dependencies: [test_main_dep, intel_dep, intel_compiler_dep],
                                  override_options: test_options))
# SPIRV-Tools checks each kernel before it is printed.
test('intel-spirv', indium_compiler,
     args: ['--driver', 'intel', '--emit', 'asm', '-cl-std=CL3.0', files('../gpu/features.cl')])

intel_device_test = executable('intel-device-test', 'device_test.cpp',
                               dependencies: [test_main_dep, opencl_test_dep],
                               override_options: test_options)

if not is_variable('sim_intel') or not cpp.find_library('ocloc', required: false).found()
  subdir_done()
endif
intel_sim_needs = [sim_intel, icd, indium_compiler, selftest]
test('intel-discovery', python, args: [files('discovery_test.py'), sim.full_path(), indium_compiler],
     env: sim_env, depends: intel_sim_needs)
