// Values as little-endian bytes, and back.
//
// Numbers, enums, strings, arrays and vectors need no help. A struct names its members once, for
// both directions, in a function in its own namespace:
//
//   void transfer(auto& archive, Point& point) { archive(point.x, point.y); }
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "util/bytes.hpp"

namespace indium::util {

static_assert(std::endian::native == std::endian::little);

// Bytes that no Writer made.
class SerialError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every bit pattern of its size is a value.
template <typename T>
concept Plain = (std::is_arithmetic_v<T> || std::is_enum_v<T>)&&!std::is_same_v<T, bool>;

class Writer {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  // With no length before it.
  void raw(ByteView data) { bytes_.insert(bytes_.end(), data.begin(), data.end()); }

  ByteView view() const { return bytes_; }
  Bytes take() { return std::move(bytes_); }

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (Plain<T> || std::is_same_v<T, bool>)
      put_memory(&value, sizeof value);
    else
      transfer(*this, const_cast<T&>(value));
  }
  template <typename T, size_t size>
  void put(const std::array<T, size>& values) {
    for (const T& value : values) put(value);
  }
  template <typename T>
  void put(std::span<const T> values) {
    put(uint64_t{values.size()});
    if constexpr (Plain<T>)
      put_memory(values.data(), values.size_bytes());
    else
      for (const T& value : values) put(value);
  }
  template <typename T>
  void put(const std::vector<T>& values) {
    put(std::span<const T>(values));
  }
  void put(std::string_view text) { put(std::span<const char>(text)); }
  void put(const std::string& text) { put(std::string_view(text)); }

  // Inlined, it draws a false warning of overflow from GCC 14.
  [[gnu::noinline]] void put_memory(const void* data, size_t size) {
    if (size == 0) return;
    bytes_.resize(bytes_.size() + size);
    std::memcpy(&bytes_[bytes_.size() - size], data, size);
  }

  Bytes bytes_;
};

// Throws SerialError rather than read past the end or trust an impossible length.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_(bytes) {}

  template <typename... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  template <typename T>
  T read() {
    T value{};
    get(value);
    return value;
  }
  ByteView raw(size_t size) {
    if (size > rest_.size()) throw SerialError("the data ends early");
    const ByteView data = rest_.first(size);
    rest_ = rest_.subspan(size);
    return data;
  }

  ByteView rest() const { return rest_; }
  void expect_end() const {
    if (!rest_.empty()) throw SerialError("the data goes on past its end");
  }

 private:
  template <typename T>
  void get(T& value) {
    if constexpr (Plain<T>)
      get_memory(&value, sizeof value);
    else
      transfer(*this, value);
  }
  void get(bool& value) { value = read<uint8_t>() != 0; }
  template <typename T, size_t size>
  void get(std::array<T, size>& values) {
    for (T& value : values) get(value);
  }
  template <typename T>
  void get(std::vector<T>& values) {
    values.clear();
    if constexpr (Plain<T>) {
      values.resize(read_count(sizeof(T)));
      get_memory(values.data(), values.size() * sizeof(T));
    } else {
      for (size_t left = read_count(1); left > 0; --left) get(values.emplace_back());
    }
  }
  void get(std::string& text) {
    text.resize(read_count(1));
    get_memory(text.data(), text.size());
  }

  size_t read_count(size_t least_element_size) {
    const auto count = read<uint64_t>();
    if (count > rest_.size() / least_element_size) throw SerialError("the data ends early");
    return count;
  }
  void get_memory(void* data, size_t size) {
    if (size != 0) std::memcpy(data, raw(size).data(), size);
  }

  ByteView rest_;
};

template <typename... T>
Bytes encode(const T&... values) {
  Writer writer;
  writer(values...);
  return writer.take();
}

// `bytes` must hold one T and nothing more.
template <typename T>
T decode(ByteView bytes) {
  Reader reader(bytes);
  T value = reader.read<T>();
  reader.expect_end();
  return value;
}

}  // namespace indium::util
