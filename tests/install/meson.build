# scripts/check-install and scripts/check-package go further, with builds of their own.
# Python cannot load a sanitized library, and the doctor's tests expect the usual default.
if (get_option('b_sanitize') != 'none' or default_drivers != ['llvmpipe'])
  subdir_done()
endif
has_simulator = 'amdgpu' in get_option('drivers')
test('install', find_program('/usr/bin/python3', 'python3'),
     args: [files('install_test.py'), meson.project_build_root(), has_simulator ? sim.full_path() : []],
     depends: [icd, doctor, selftest, has_simulator ? sim_amdgpu : []], timeout: 300)
