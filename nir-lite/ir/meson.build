nir_sources += files(
  'builder.cpp',
  'edit.cpp',
  'ir.cpp',
  'parser.cpp',
  'printer.cpp',
  'reinterpret.cpp',
  'remarks.cpp',
  'signature.cpp',
  'ssa_builder.cpp',
  'syntax.cpp',
  'validate.cpp',
)
