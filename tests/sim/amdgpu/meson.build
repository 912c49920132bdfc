sim_amdgpu_args = '-DINDIUM_LLVM_LIBRARY="@0@"'.format(llvm_libdir / 'libLLVM.so')
# What runs for each instruction is worth the optimiser's time.
sim_amdgpu_hot = static_library(
  'sim-amdgpu-hot',
  'access.cpp',
  'code.cpp',
  'float_operations.cpp',
  'integer_operations.cpp',
  'memory.cpp',
  'spaces.cpp',
  'vector.cpp',
  'wave.cpp',
  # A multiplication and an addition must round apart.
  cpp_args: '-ffp-contract=off',
  dependencies: [util_dep, sim_drm_headers_dep],
)
sim_amdgpu = shared_module(
  'sim-amdgpu',
  'chip.cpp',
  'client.cpp',
  'command_processor.cpp',
  'control.cpp',
  'cross_lane.cpp',
  'dispatch.cpp',
  'registers.cpp',
  'scalar.cpp',
  'scalar_floats.cpp',
  'syntax.cpp',
  'vector_decoder.cpp',
  cpp_args: sim_amdgpu_args,
  link_whole: sim_amdgpu_hot,
  dependencies: sim_core_dep,
  override_options: ['optimization=1'],
)
alias_target('sim-amdgpu', sim_amdgpu)

subdir('checks')
