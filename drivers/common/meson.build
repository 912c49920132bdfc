# What the drivers share. libdrm is opened at run time, so only its headers are needed.
drm_headers_dep = dependency('libdrm', required: false).partial_dependency(compile_args: true,
                                                                          includes: true)
driver_common_sources = files(
  'backoff.cpp',
  'buffer_pool.cpp',
  'descriptor.cpp',
  'dispatch_list.cpp',
  'exit_guard.cpp',
  'grid.cpp',
  'library.cpp',
  'pacing.cpp',
  'resource.cpp',
  'ring_channel.cpp',
  'rows.cpp',
  'screen.cpp',
  'shader.cpp',
  'stream.cpp',
  'submitter.cpp',
  'transfer.cpp',
  'variant_cache.cpp',
)
if drm_headers_dep.found()
  driver_common_sources += files('render_node.cpp')
endif
driver_common_needs = [pipe_dep, compiler_client_dep, drm_headers_dep, dependency('dl')]
driver_common_dep = declare_dependency(
  link_with: static_library('driver-common', driver_common_sources,
                            dependencies: driver_common_needs, build_by_default: false),
  dependencies: driver_common_needs,
)
