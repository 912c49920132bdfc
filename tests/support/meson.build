# For programs that reach Indium as an application does, through the ICD loader.
opencl_loader_dep = declare_dependency(
  dependencies: opencl_loader,
  compile_args: opencl_header_args,
  include_directories: root_include,
)
opencl_test_dep = declare_dependency(
  link_with: static_library('test-opencl', 'offline.cpp', 'opencl.cpp', dependencies: opencl_loader_dep,
                            override_options: ['optimization=0']),
  dependencies: opencl_loader_dep,
)
