manual_pages = [
  'indium.7', 'indium-check.1', 'indium-compiler.1', 'indium-doctor.1', 'indium-profile.1',
]
if is_variable('selftest')
  manual_pages += 'indium-selftest.1'
endif
foreach page : manual_pages
  install_man(configure_file(input: page + '.in', output: page,
                             configuration: {'VERSION': meson.project_version()}))
endforeach
