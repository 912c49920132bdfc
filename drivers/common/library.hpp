// Libraries that a driver opens only once it is enabled, so that Indium loads without them.
#pragma once

#include <string>

namespace indium::common {

// Never closed. Failures throw pipe::Error.
class Library {
 public:
  explicit Library(const char* file);

  template <typename Pointer>
  void bind(const char* symbol, Pointer& function) const {
    function = reinterpret_cast<Pointer>(find(symbol));
  }

 private:
  void* find(const char* symbol) const;

  std::string file_;
  void* handle_;
};

}  // namespace indium::common
