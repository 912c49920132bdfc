elf_fixture = custom_target(input: 'elf_fixture.cpp', output: 'elf_fixture.o',
                            command: object_file_command)
test(
  'elf-loader',
  executable(
    'elf-loader-test',
    'elf_loader_test.cpp',
    cpp_args: '-DELF_FIXTURE="@0@"'.format(elf_fixture.full_path()),
    link_depends: elf_fixture,
    dependencies: [util_dep, test_main_dep],
    override_options: test_options,
  ),
)
test(
  'target-text',
  executable('target-text-test', 'target_text_test.cpp', dependencies: [util_dep, test_main_dep],
             override_options: test_options),
)
