# Indium implements the deprecated entry points too.
opencl_header_args = ['-DCL_TARGET_OPENCL_VERSION=300']
foreach version : ['1_0', '1_1', '1_2', '2_0', '2_1', '2_2']
  opencl_header_args += '-DCL_USE_DEPRECATED_OPENCL_@0@_APIS'.format(version)
endforeach
