# A default driver that is left out of the build is no mistake of the user's to complain about.
default_drivers = []
foreach entry : get_option('default_drivers').split(',')
  driver = entry.split(':')[0]
  if driver in get_option('drivers')
    default_drivers += entry
  elif driver != ''
    warning('default_drivers: @0@ is not in this build'.format(driver))
  endif
endforeach

pipe_dep = declare_dependency(
  link_with: static_library(
    'pipe',
    'loader.cpp',
    cpp_args: '-DINDIUM_DEFAULT_DRIVERS="@0@"'.format(','.join(default_drivers)),
    dependencies: util_dep,
  ),
  dependencies: util_dep,
)
