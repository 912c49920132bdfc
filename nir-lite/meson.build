nir_sources = []
subdir('ir')
subdir('analysis')
subdir('spirv')
subdir('builtins')
subdir('passes')
subdir('check')
subdir('gang')
subdir('gpu')

nir_dep = declare_dependency(
  link_with: static_library('nir-lite', nir_sources, dependencies: util_dep),
  dependencies: util_dep,
)

# The LLVM that the distribution pairs with its SPIR-V translator.
translator_dep = dependency('LLVMSPIRVLib')
llvm_major = translator_dep.version().split('.')[0]
llvm_dep = dependency(
  'llvm',
  version: ['>= ' + llvm_major, '< @0@'.format(llvm_major.to_int() + 1)],
  method: 'config-tool',
  include_type: 'system',
)

subdir('llvm')
