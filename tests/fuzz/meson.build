fuzz_sources = files('mutations.cpp', 'targets.cpp')
fuzz_args = opencl_header_args
fuzz_needs = [compiler_client_dep, nir_dep, scratch_dep, spirv_tools_dep]
fuzz_objects = [
  indium_compiler.extract_objects('jobs.cpp', 'spirv_tools.cpp'),
  frontend.extract_objects('core/error.cpp', 'core/il.cpp', 'core/printf.cpp'),
]
if 'amdgpu' in get_option('drivers')
  fuzz_args += '-DWITH_AMDGPU'
  fuzz_sources += files('../../drivers/amdgpu/compiler/code_object.cpp')
endif
if 'intel' in get_option('drivers')
  fuzz_args += '-DWITH_INTEL'
  fuzz_needs += intel_compiler_dep
endif
fuzz_dep = declare_dependency(
  link_with: static_library('fuzz-targets', fuzz_sources, objects: fuzz_objects,
                            cpp_args: fuzz_args, dependencies: fuzz_needs,
                            override_options: test_options),
  dependencies: fuzz_needs,
)

fuzz_mutate = executable('fuzz-mutate', 'mutate.cpp', dependencies: fuzz_dep,
                         override_options: test_options)
fill_cache = executable('fill-cache', 'fill_cache.cpp', dependencies: opencl_test_dep,
                        override_options: test_options)
test(
  'fuzz',
  python,
  args: [
    files('fuzz_test.py'), meson.project_build_root(), llvm_dep.get_variable(configtool: 'bindir'),
  ],
  env: opencl_test_env,
  depends: [fuzz_mutate, fill_cache, icd, elf_fixture],
  timeout: 300,
)

# Only a build with coverage counters can guide libFuzzer.
if ' '.join(get_option('cpp_args')).contains('-fsanitize-coverage')
  executable('fuzzer', 'libfuzzer.cpp', link_args: '-fsanitize=fuzzer', dependencies: fuzz_dep)
endif
