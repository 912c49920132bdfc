// Compiled to an object file that stands in for generated code. Each entry point calls the
// function in the kernel's first argument, and tells it which variant is running.
using Callback = void (*)(const void* block, const void* run, bool specialized);

extern "C" void general(const Callback* block, const void* run) { (*block)(block, run, false); }
extern "C" void specialized(const Callback* block, const void* run) { (*block)(block, run, true); }
