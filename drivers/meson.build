# Each driver's folder adds its runtime half to the first and its compiler half to the second.
driver_deps = []
backend_deps = []
# Those that a compiler half starts.
backend_programs = []

subdir('common')

driver_declarations = []
driver_entries = []
foreach driver : get_option('drivers')
  subdir(driver)
  driver_declarations += 'namespace @0@ { extern const pipe::Driver driver; }'.format(driver)
  driver_entries += '&@0@::driver'.format(driver)
endforeach

driver_table = configure_file(
  input: 'table.cpp.in',
  output: 'table.cpp',
  configuration: {
    'DECLARATIONS': '\n'.join(driver_declarations),
    'COUNT': driver_entries.length(),
    'ENTRIES': ', '.join(driver_entries),
  },
)
drivers_dep = declare_dependency(
  link_with: static_library('drivers', driver_table, dependencies: [pipe_dep, driver_deps]),
  dependencies: [pipe_dep, driver_deps],
)
