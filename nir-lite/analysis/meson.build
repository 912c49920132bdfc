nir_sources += files(
  'alloca_uses.cpp',
  'barrier_intervals.cpp',
  'call_graph.cpp',
  'context.cpp',
  'dominance.cpp',
  'dominator_tree.cpp',
  'evaluate.cpp',
  'loops.cpp',
  'observed_constants.cpp',
  'schedule.cpp',
  'trip_count.cpp',
  'waits.cpp',
)
