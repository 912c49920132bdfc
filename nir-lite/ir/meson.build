nir_sources += files(
  'builder.cpp',
  'ir.cpp',
)
