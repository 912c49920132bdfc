// What a compile found at each path where it looked for a header. The result may be reused for as
// long as they all look the same, which the library can check without Clang.
#pragma once

#include <span>
#include <string>

#include "util/hash.hpp"

namespace indium::compiler {

struct IncludeRecord {
  // Devices, pipes and unreadable files count as nothing.
  enum class Found : uint8_t { Nothing, Directory, File };

  std::string path;  // As sought, so perhaps relative to the working directory.
  Found found = Found::Nothing;
  util::Digest contents{};
};

void transfer(auto& archive, IncludeRecord& record) {
  archive(record.path, record.found, record.contents);
}

IncludeRecord record_include(const std::string& path);
// Relative paths start from `directory`, unless that is empty.
bool are_current(std::span<const IncludeRecord> records, const std::string& directory = {});

}  // namespace indium::compiler
