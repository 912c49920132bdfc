// The process's compilers, which start when they are first needed.
#pragma once

#include "compiler/protocol.hpp"

namespace indium::compiler {

// Waits for a free compiler, and then for its reply.
Reply ask_compiler(const Request& request, Urgency urgency);

// How many requests can be made ahead of need without delaying another. 0 until one has been made.
int spare_compilers();

// While it lives, other threads wait to make a claim with the same key.
class Claim {
 public:
  explicit Claim(const util::Digest& key);
  ~Claim();
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

 private:
  util::Digest key_;
};

}  // namespace indium::compiler
