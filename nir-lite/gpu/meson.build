nir_sources += files(
  'libclc.cpp',
  'math.cpp',
  'memory.cpp',
  'sub_groups.cpp',
  'target_calls.cpp',
)
