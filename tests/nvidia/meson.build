# Their programs are collected as they run on llvmpipe.
kernel_tests = [
  builtin_tests, dialect_tests, language_tests, lanes_tests, soundness_tests, generator_tests,
]
test('ptx', python, env: opencl_test_env, depends: icd, timeout: 600,
     args: [files('ptx_test.py'), meson.project_source_root(), indium_compiler,
            'llvmpipe' in get_option('drivers') ? kernel_tests : []])

nvidia_test = executable(
  'nvidia-test',
  'hardware_test.cpp',
  link_whole: gpu_transfer_tests,
  dependencies: [test_main_dep, opencl_test_dep],
  override_options: test_options,
)
fake_cuda = shared_library('cuda', 'fake_cuda.cpp', soversion: 1, dependencies: util_dep,
                           # One function stands in for several, whatever their parameters.
                           cpp_args: cpp.get_supported_arguments('-fno-sanitize=function'),
                           override_options: test_options)
fake_cuda_env = opencl_test_env
fake_cuda_env.set('INDIUM_ENABLE', ','.join(['nvidia'] + get_option('drivers')))
fake_cuda_env.prepend('LD_LIBRARY_PATH', meson.current_build_dir())
test('nvidia-memory', nvidia_test, env: fake_cuda_env, depends: [icd, fake_cuda], timeout: 300)
test('nvidia-memory with a display', find_program('env'), args: ['FAKE_CUDA=display', nvidia_test],
     env: fake_cuda_env, depends: [icd, fake_cuda], timeout: 300)
test('nvidia-guest', executable('nvidia-guest-test', 'card_test.cpp', 'guest_test.cpp',
                                'interop_test.cpp', dependencies: [process_test_dep, util_dep],
                                override_options: test_options),
     env: fake_cuda_env, depends: [icd, fake_cuda], timeout: 300)
