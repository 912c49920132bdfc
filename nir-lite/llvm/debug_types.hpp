#pragma once

#include <llvm-c/Types.h>

#include <string_view>

namespace indium::nir {

// DWARF for a type as abi/debug_types.hpp writes it. Null for void, and for any other text.
LLVMMetadataRef read_debug_type(LLVMDIBuilderRef builder, std::string_view text);

}  // namespace indium::nir
