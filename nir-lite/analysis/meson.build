nir_sources += files(
)
