# Tests for any GPU. Each driver's folder runs them on what stands in for its hardware.
gpu_transfer_tests = static_library('gpu-transfer-tests', 'transfer_test.cpp',
                                    dependencies: [catch2_dep, opencl_test_dep],
                                    override_options: test_options)
gpu_test = executable(
  'gpu-test',
  'arithmetic_test.cpp',
  'launch_test.cpp',
  'texture_test.cpp',
  'variant_test.cpp',
  'watchdog_test.cpp',
  link_whole: gpu_transfer_tests,
  dependencies: [test_main_dep, opencl_test_dep, driver_common_dep],
  override_options: test_options,
)
watchdog_test = files('watchdog_test.py')
