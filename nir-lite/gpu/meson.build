nir_sources += files(
  'early_returns.cpp',
  'formulas.cpp',
  'generic_pointers.cpp',
  'libclc.cpp',
  'lower.cpp',
  'math.cpp',
  'memory.cpp',
  'sub_groups.cpp',
  'target_calls.cpp',
)
