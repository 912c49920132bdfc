#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "frontend/core/box.hpp"
#include "frontend/core/fork.hpp"

namespace indium::core {

// The parts of a memory object or an SVM allocation that the host has mapped.
class Mappings {
 public:
  struct Mapping {
    const void* pointer;
    Box box;  // In the storage.
    bool writes;
  };

  void add(const Mapping& mapping) {
    const std::lock_guard lock(mutex_);
    list_.push_back(mapping);
  }

  std::optional<Mapping> take(const void* pointer) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(list_, pointer, &Mapping::pointer);
    if (found == list_.end()) return std::nullopt;
    const Mapping mapping = *found;
    list_.erase(found);
    return mapping;
  }

  size_t count() const {
    const std::lock_guard lock(mutex_);
    return list_.size();
  }

 private:
  mutable Mutex mutex_;
  std::vector<Mapping> list_;
};

}  // namespace indium::core
