# Indium implements the deprecated entry points too.
opencl_header_args = ['-DCL_TARGET_OPENCL_VERSION=300', '-DCL_ENABLE_BETA_EXTENSIONS']
foreach version : ['1_0', '1_1', '1_2', '2_0', '2_1', '2_2']
  opencl_header_args += '-DCL_USE_DEPRECATED_OPENCL_@0@_APIS'.format(version)
endforeach

frontend_sources = files(
  'api/buffer_transfers.cpp',
  'api/command_buffer.cpp',
  'api/context.cpp',
  'api/device.cpp',
  'api/device_info.cpp',
  'api/dispatch.cpp',
  'api/entry.cpp',
  'api/event.cpp',
  'api/external.cpp',
  'api/gl_sharing.cpp',
  'api/image.cpp',
  'api/image_transfers.cpp',
  'api/kernel.cpp',
  'api/kernel_arguments.cpp',
  'api/launch.cpp',
  'api/mapping.cpp',
  'api/memory.cpp',
  'api/mutable_dispatch.cpp',
  'api/pipe.cpp',
  'api/platform.cpp',
  'api/program.cpp',
  'api/queue.cpp',
  'api/sampler.cpp',
  'api/semaphore.cpp',
  'api/svm.cpp',
  'api/usm.cpp',
  'check/barriers.cpp',
  'check/footprint.cpp',
  'check/hazards.cpp',
  'check/launch.cpp',
  'check/objects.cpp',
  'check/races.cpp',
  'check/report.cpp',
  'check/signals.cpp',
  'check/work_items.cpp',
  'check/worker.cpp',
  'core/address_book.cpp',
  'core/box.cpp',
  'core/callbacks.cpp',
  'core/command.cpp',
  'core/command_buffer.cpp',
  'core/command_names.cpp',
  'core/command_watch.cpp',
  'core/context.cpp',
  'core/device.cpp',
  'core/error.cpp',
  'core/event.cpp',
  'core/event_graph.cpp',
  'core/executable.cpp',
  'core/features.cpp',
  'core/prefetcher.cpp',
  'core/fork.cpp',
  'core/grid.cpp',
  'core/il.cpp',
  'core/image_format.cpp',
  'core/kernel.cpp',
  'core/launch.cpp',
  'core/memory.cpp',
  'core/object.cpp',
  'core/printer.cpp',
  'core/printf.cpp',
  'core/printf_buffers.cpp',
  'core/program.cpp',
  'core/queue.cpp',
  'core/residency.cpp',
  'core/semaphore.cpp',
  'core/storage.cpp',
  'core/streams.cpp',
  'gl/context.cpp',
  'gl/egl.cpp',
  'gl/formats.cpp',
  'gl/glx.cpp',
  'gl/object.cpp',
  'gl/window_system.cpp',
)
# Their libraries are opened at run time, so only the headers are needed.
gl_headers = []
foreach name : ['egl', 'gl', 'x11']
  gl_headers += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
frontend = static_library(
  'frontend',
  frontend_sources,
  cpp_args: opencl_header_args + '-DINDIUM_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [pipe_dep, compiler_client_dep, gl_headers],
)

# All of an ICD but its driver table.
icd_dep = declare_dependency(
  link_whole: frontend,
  dependencies: [pipe_dep, compiler_client_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    # The loader exports the same names.
    '-Wl,-Bsymbolic',
    # Worker threads and the application's handles may outlive a dlclose.
    '-Wl,-z,nodelete',
  ],
)
icd = shared_library(
  'IndiumOpenCL',
  dependencies: [icd_dep, drivers_dep],
  # The two refuse to work together unless they are from the same sources. ThreadSanitizer's
  # library borrows the compiler of the ordinary build.
  link_depends: ['exports.map', get_option('b_sanitize') == 'thread' ? [] : indium_compiler],
  soversion: 1,
  install: true,
)

# The .icd files: one to install, and one in the build folder's vendors/.
icd_path = get_option('prefix') / get_option('libdir') / 'libIndiumOpenCL.so.1'
icd_directory = get_option('prefix') / get_option('sysconfdir') / 'OpenCL' / 'vendors'
configure_file(
  input: 'indium.icd.in',
  output: 'indium.icd',
  configuration: {'LIBRARY': icd_path},
  install_dir: icd_directory,
)
run_command(
  'install', '-D', '-m', '644',
  configure_file(
    input: 'indium.icd.in',
    output: 'uninstalled.icd',
    configuration: {'LIBRARY': icd.full_path()},
  ),
  meson.project_build_root() / 'vendors' / 'indium.icd',
  check: true,
)
