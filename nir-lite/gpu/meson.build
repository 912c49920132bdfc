nir_sources += files(
  'formulas.cpp',
  'libclc.cpp',
  'lower.cpp',
  'math.cpp',
  'memory.cpp',
  'sub_groups.cpp',
  'target_calls.cpp',
)
