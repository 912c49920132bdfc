# run.py drives these programs.
executable(
  'ceilings',
  'ceilings.cpp',
  cpp_args: '-ffp-contract=fast',
  include_directories: root_include,
  dependencies: dependency('threads'),
  override_options: ['optimization=2'],
)
startup = executable('startup', 'startup.cpp', dependencies: opencl_test_dep)
executable('sgemm', 'sgemm.cpp', dependencies: opencl_test_dep)
workloads = executable(
  'workloads',
  'integer_workloads.cpp',
  'loop_workloads.cpp',
  'numeric_workloads.cpp',
  'picture_workloads.cpp',
  'trial.cpp',
  'workloads.cpp',
  cpp_args: '-DKERNEL_FOLDER="@0@"'.format(meson.current_source_dir() / 'kernels'),
  dependencies: [opencl_test_dep, util_dep],
  override_options: ['optimization=1'],
)

test('workloads', workloads, args: '--seconds=0', env: opencl_test_env, timeout: 300)

# The same kernels where most operations lack an instruction, and as their specialised variants.
oldest_isa_env = opencl_test_env
oldest_isa = host_machine.cpu_family() == 'aarch64' ? 'neon' : 'sse2'
oldest_isa_env.set('INDIUM_LLVMPIPE_ISA', oldest_isa)
oldest_isa_env.set('INDIUM_LLVMPIPE_SPECIALIZE', 'always')
test('workloads-@0@-specialised'.format(oldest_isa), workloads, args: '--seconds=0',
     env: oldest_isa_env, timeout: 300)

if 'llvmpipe' in get_option('drivers') and not meson.is_cross_build()
  test('debugger', python, args: [files('../tests/llvmpipe/debugger_test.py'), startup],
       env: opencl_test_env, timeout: 120)
endif
