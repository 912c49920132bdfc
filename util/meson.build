util_sources = files(
  'checks.cpp',
  'child.cpp',
  'debug.cpp',
  'debug_files.cpp',
  'elf_file.cpp',
  'elf_library.cpp',
  'elf_loader.cpp',
  'elf_relocation.cpp',
  'file.cpp',
  'float_mode.cpp',
  'foreign_call.cpp',
  'hash.cpp',
  'location.cpp',
  'profile.cpp',
  'system.cpp',
  'target_text.cpp',
  'thread.cpp',
)
xxhash_dep = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
util_dep = declare_dependency(
  link_with: static_library('util', util_sources, include_directories: root_include,
                            dependencies: xxhash_dep),
  include_directories: root_include,
  dependencies: dependency('threads'),
)
