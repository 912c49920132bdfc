pipe_dep = declare_dependency(
  link_with: static_library(
    'pipe',
    'loader.cpp',
    cpp_args: '-DINDIUM_DEFAULT_DRIVERS="@0@"'.format(get_option('default_drivers')),
    dependencies: util_dep,
  ),
  dependencies: util_dep,
)
