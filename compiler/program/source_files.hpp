// The files that Clang sees: a request's source and headers, laid over the real file system.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "compiler/client.hpp"
#include "compiler/include_record.hpp"

namespace indium::compiler {

// Holds the source and the request's headers. Logs leave it out.
constexpr std::string_view source_directory = "/indium-program/";
// Comes before the source's own name, so that no #include can take it for a header. Logs leave it
// out too.
constexpr std::string_view source_mark = "@indium-source@";

// Adds to `includes` each real path that is looked at.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_source_files(
    const SourceRequest& request, std::string_view source_name,
    std::vector<IncludeRecord>& includes);

// With the paths in it as the application knows them.
std::string without_source_directory(std::string_view text);

}  // namespace indium::compiler
