util_sources = files(
  'debug.cpp',
)
util_dep = declare_dependency(
  link_with: static_library('util', util_sources, include_directories: root_include),
  include_directories: root_include,
  dependencies: dependency('threads'),
)
