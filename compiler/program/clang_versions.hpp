// All that differs between Clang 15 and 22, for the clang_*.cpp files alone.
#pragma once

#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Config/llvm-config.h>

#include <string>
#include <vector>

namespace indium::compiler {

#if LLVM_VERSION_MAJOR < 21
using KernelAttribute = clang::OpenCLKernelAttr;
#else
using KernelAttribute = clang::DeviceKernelAttr;
#endif

constexpr const char* no_static_destructors =
    LLVM_VERSION_MAJOR < 20 ? "-fno-c++-static-destructors" : "-fc++-static-destructors=none";

inline std::vector<std::string> arguments_for_this_clang() {
#if LLVM_VERSION_MAJOR < 17
  return {"-no-opaque-pointers"};  // The translator cannot do without pointer types yet.
#else
  return {};
#endif
}

// Reads the instance's warning options, so call it again once they are set.
inline void report_to(clang::CompilerInstance& clang, llvm::raw_ostream& log) {
#if LLVM_VERSION_MAJOR < 21
  auto* printer = new clang::TextDiagnosticPrinter(log, &clang.getDiagnosticOpts());
#else
  auto* printer = new clang::TextDiagnosticPrinter(log, clang.getDiagnosticOpts());
#endif
#if LLVM_VERSION_MAJOR == 20 || LLVM_VERSION_MAJOR == 21
  clang.createDiagnostics(*llvm::vfs::getRealFileSystem(), printer);
#else
#if LLVM_VERSION_MAJOR >= 22
  if (!clang.hasVirtualFileSystem()) clang.createVirtualFileSystem();
#endif
  clang.createDiagnostics(printer);
#endif
}

inline void forget_builtin(clang::IdentifierInfo& name) {
#if LLVM_VERSION_MAJOR < 17
  name.setBuiltinID(0);
#else
  name.clearBuiltinID();
#endif
}

inline void read_from(clang::CompilerInstance& clang,
                      llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files) {
#if LLVM_VERSION_MAJOR < 22
  clang.createFileManager(std::move(files));
#else
  clang.setVirtualFileSystem(std::move(files));
  clang.createFileManager();
#endif
}

}  // namespace indium::compiler
