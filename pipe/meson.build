pipe_dep = declare_dependency(dependencies: util_dep)
