# The distribution's PyOpenCL belongs to the distribution's Python.
system_python = find_program('/usr/bin/python3', 'python3')
clients_env = opencl_test_env
clients_env.set('PYOPENCL_NO_CACHE', '1')
clients_env.set('XDG_CACHE_HOME', meson.current_build_dir() / 'cache')
test('clients', system_python, args: files('clients_test.py'), env: clients_env, timeout: 300)

shared_module('launch-layer', 'launch_layer.cpp',
              cpp_args: [opencl_header_args, '-fvisibility=default'],
              dependencies: opencl_loader.partial_dependency(compile_args: true, includes: true))
