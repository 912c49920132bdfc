has_usual_order = cpp.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64'
test('passes', python, args: ['-B', files('passes_test.py'), indium_compiler], timeout: 300,
     env: has_usual_order ? [] : ['PASSES_ANY_ORDER=1'])
