nir_sources += files(
  'call_graph.cpp',
  'dominance.cpp',
  'dominator_tree.cpp',
  'loops.cpp',
)
