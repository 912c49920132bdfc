nir_sources += files(
  'fold_launch_loads.cpp',
  'layout.cpp',
  'link.cpp',
  'lower.cpp',
  'lower_arguments.cpp',
  'lower_queries.cpp',
  'lower_variables.cpp',
  'read_constants_in_place.cpp',
  'resolve_generic_pointers.cpp',
  'runner.cpp',
)
