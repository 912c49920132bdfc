test('structure', python, args: [files('structure_test.py'), meson.project_source_root(), icd])

skipping_cases = executable('skipping-cases', 'skipping_cases.cpp', dependencies: test_main_dep,
                            override_options: test_options)
test('tally', python, args: [files('tally_test.py', '../../scripts/tally'), skipping_cases])
