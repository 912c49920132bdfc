nir_sources += files(
  'context.cpp',
  'early_returns.cpp',
  'formulas.cpp',
  'generic_pointers.cpp',
  'libclc.cpp',
  'math.cpp',
  'members.cpp',
  'memory.cpp',
  'pass_list.cpp',
  'stages.cpp',
  'sub_groups.cpp',
  'target_calls.cpp',
)
