test('passes', python, args: ['-B', files('passes_test.py'), indium_compiler], timeout: 300)
