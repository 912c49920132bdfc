nir_sources += files(
  'alloca_uses.cpp',
  'call_graph.cpp',
  'dominance.cpp',
  'dominator_tree.cpp',
  'evaluate.cpp',
  'loops.cpp',
  'trip_count.cpp',
)
