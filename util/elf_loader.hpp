// Links a relocatable ELF object into this process.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "util/bytes.hpp"

namespace indium::util {

// No page of it is ever both writable and executable.
class LoadedObject {
 public:
  struct Function {
    std::string name;
    void* address;
    uint64_t size;
  };

  // The address of a symbol that the object does not define, or null.
  using Resolver = void* (*)(const std::string& name);

  // Throws ElfError, or std::bad_alloc when the pages cannot be had.
  LoadedObject(ByteView object, Resolver resolve);
  // The same, inside a new shared library at that path, where debuggers and profilers find it.
  LoadedObject(ByteView object, Resolver resolve, const std::string& library);

  const std::vector<Function>& functions() const { return functions_; }
  // Throws ElfError when there is none of this name.
  void* function(std::string_view name) const;

 private:
  struct Unmap {
    size_t size;
    void operator()(std::byte* pages) const;
  };

  std::unique_ptr<std::byte, Unmap> pages_;
  std::vector<Function> functions_;
};

}  // namespace indium::util
