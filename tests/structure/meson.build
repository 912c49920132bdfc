test('structure', python, args: [files('structure_test.py'), meson.project_source_root(), icd])
