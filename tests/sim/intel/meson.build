# Intel's assembler library comes with IGC, which not every distribution has.
if not (has_file['libiga64.so'] and has_file['iga/iga.h'])
  left_out += {'Intel simulator': 'libigc-dev'}
  subdir_done()
endif
iga_dep = declare_dependency(link_args: '-liga64')

sim_intel = shared_module(
  'sim-intel',
  'batch.cpp',
  'code.cpp',
  'commands.cpp',
  'decode.cpp',
  'flow.cpp',
  'i915.cpp',
  'i915_info.cpp',
  'math_macro.cpp',
  'memory.cpp',
  'sabotage.cpp',
  'walker.cpp',
  # Kernels spend their time in these.
  link_whole: static_library(
    'sim-intel-eu',
    'arithmetic.cpp',
    'message.cpp',
    'operands.cpp',
    'surface.cpp',
    'thread.cpp',
    cpp_args: ['-fwrapv', '-frounding-math', '-ffp-contract=off'],
    include_directories: root_include,
  ),
  dependencies: [sim_core_dep, iga_dep],
  override_options: ['optimization=1'],
)
alias_target('sim-intel', sim_intel)

intel_kernels_test = executable(
  'intel-kernels-test',
  'kernels_test.cpp',
  dependencies: [test_main_dep, opencl_test_dep],
  override_options: test_options,
)

# The driver compiles through the library that comes with NEO.
if 'intel' not in get_option('drivers') or not has_file['libocloc.so']
  subdir_done()
endif
foreach chip, names : {'skl': ['broken', 'reference'], 'icl': ['reference'],
                       'tgl': ['broken', 'reference']}
  foreach name : names
    test(
      'intel-@0@-@1@'.format(name, chip),
      find_program('python3'),
      args: ['-B', files(name + '_test.py'), sim.full_path(), chip, intel_kernels_test],
      env: sim_env,
      depends: [sim_intel, icd, indium_compiler],
      suite: 'intel-sim',
      timeout: 300,
    )
  endforeach
endforeach
