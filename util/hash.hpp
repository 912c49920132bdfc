#pragma once

#include <array>
#include <string>

#include "util/bytes.hpp"

namespace indium::util {

using Digest = std::array<uint8_t, 16>;

// XXH3-128: the same on every machine and in every release, and no defence against forgery.
Digest hash(ByteView bytes);

std::string to_hex(const Digest& digest);

}  // namespace indium::util
