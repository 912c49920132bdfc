#pragma once

#include <map>

#include "pipe/program.hpp"
#include "util/bytes.hpp"

namespace indium::core {

// The SPIR-V given to clCreateProgramWithIL. It is read only as far as the API needs before a
// build; the compiler validates it.
class Il {
 public:
  // Throws unless the bytes are a header and whole instructions.
  explicit Il(util::ByteView bytes);

  util::ByteView bytes() const { return bytes_; }
  void specialize(uint32_t id, util::ByteView value);
  pipe::SpirvModule module(const pipe::CodeOptions& options) const;

 private:
  void find_constants();

  util::Bytes bytes_;
  std::vector<uint32_t> words_;                  // In the host's byte order.
  std::map<uint32_t, uint32_t> constant_sizes_;  // By specialisation ID.
  std::map<uint32_t, uint64_t> constant_values_;
};

}  // namespace indium::core
