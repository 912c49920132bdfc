nir_sources += files(
  'bounds.cpp',
  'check.cpp',
  'cooperation.cpp',
  'pointers.cpp',
  'sites.cpp',
  'unset_values.cpp',
)
