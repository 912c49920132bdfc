examples_test = [files('examples_test.py'), meson.project_source_root() / 'examples']

if run_command('sh', '-c', 'ls /usr/share/glvnd/egl_vendor.d/*mesa*', check: false).returncode() == 0
  gl_test = executable('gl-test', 'gl_test.cpp', override_options: test_options,
                       dependencies: [test_main_dep, opencl_test_dep, dependency('egl'), dependency('gl')])
  test('opengl', gl_test, env: opencl_test_env, depends: [icd, indium_compiler], timeout: 120)
  test('opengl example', python, args: [examples_test, 'OpenGl'], env: opencl_test_env,
       depends: [icd, indium_compiler], timeout: 120)
else
  left_out += {'opengl': 'libegl-mesa0'}
endif

if is_variable('vulkan_programs')
  foreach machine : has_mesa_26 ? [lavapipe] : [lavapipe, radv]
    test('example on ' + machine.replace(':', ' '), sim, env: sim_env, depends: vulkan_programs,
         args: [machine, python.full_path(), examples_test, 'Vulkan'], timeout: 120)
  endforeach
endif
