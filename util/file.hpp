#pragma once

#include <optional>
#include <string>
#include <utility>

#include "util/bytes.hpp"

namespace indium::util {

// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(other.release()) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // Moves a descriptor above the standard streams. An application that has closed those must not
  // find them reopened as ours.
  static File adopt(int descriptor);
  // Adopts it too, and adds O_CLOEXEC. A new file is private to its user.
  static File open(const std::string& path, int flags);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

  // A failure leaves its reason in errno.
  std::optional<Bytes> read_to_end() const;
  bool write(ByteView bytes) const;

 private:
  int descriptor_ = -1;
};

inline ByteView bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline Bytes to_bytes(std::string_view text) {
  return {bytes_of(text).begin(), bytes_of(text).end()};
}
inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// What errno says.
std::string last_error();

}  // namespace indium::util
