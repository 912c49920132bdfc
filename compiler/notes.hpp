// What a driver has learnt about a variant of a kernel by running it. It is kept in the cache
// beside the variant, and may be gone at any time.
#pragma once

#include <optional>

#include "compiler/client.hpp"

namespace indium::compiler {

std::optional<util::Bytes> load_note(const pipe::Program& program, const KernelRequest& variant);
void store_note(const pipe::Program& program, const KernelRequest& variant, util::ByteView note);

}  // namespace indium::compiler
