// The C boundary: handles in and out, error codes, info queries and property lists.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "frontend/core/context.hpp"
#include "frontend/core/object.hpp"

namespace indium::api {

using namespace core;

// Runs an entry point's body. Nothing else turns exceptions into codes.
template <typename Body>
cl_int guard(const char* name, Body body) {
  try {
    body();
    return CL_SUCCESS;
  } catch (const std::exception&) {
    return report_exception(name);
  }
}

// For an entry point that returns a handle or a pointer, and its code through `errcode`.
template <typename Body>
auto guard(const char* name, cl_int* errcode, Body body) {
  decltype(body()) result = nullptr;
  const cl_int code = guard(name, [&] { result = body(); });
  if (errcode) *errcode = code;
  return result;
}

template <typename T>
T& unwrap(typename T::Handle handle, cl_int error = T::invalid_handle) {
  auto* header = reinterpret_cast<HandleHeader*>(handle);
  require(header && header->tag == T::kind, error, "a handle is null, released or of another kind");
  return static_cast<T&>(*header);
}

// Also checks that the object belongs to `context`.
template <typename T>
T& unwrap_in(const Context& context, typename T::Handle handle, cl_int error = T::invalid_handle) {
  T& object = unwrap<T>(handle, error);
  require(&object.context() == &context, CL_INVALID_CONTEXT, "an object is of another context");
  return object;
}

// Gives the application a reference.
template <typename T>
typename T::Handle hand_out(const std::shared_ptr<T>& object) {
  object->retain();
  return object->handle();
}

template <typename T>
cl_int retain(const char* name, typename T::Handle handle) {
  return guard(name, [&] { unwrap<T>(handle).retain(); });
}

template <typename T>
cl_int release(const char* name, typename T::Handle handle) {
  return guard(name, [&] {
    require(unwrap<T>(handle).release(), T::invalid_handle, "no reference is left to release");
  });
}

// A list that is null exactly when it is empty.
template <typename T>
std::span<T> checked_list(T* items, size_t count, cl_int error = CL_INVALID_VALUE) {
  require((items == nullptr) == (count == 0), error, "a list and its length disagree");
  return {items, count};
}

template <typename Function>
void check_callback(Function callback, const void* user_data) {
  require(callback || !user_data, CL_INVALID_VALUE, "user_data is given without a callback");
}

// clSet*DestructorCallback.
template <typename T, typename Handle = typename T::Handle>
cl_int on_destruction(const char* name, Handle handle, void (*callback)(Handle, void*),
                      void* user_data) {
  return guard(name, [&] {
    T& object = unwrap<T>(handle);
    require(callback, CL_INVALID_VALUE, "the callback is null");
    object.on_destruction([=] { callback(handle, user_data); });
  });
}

Device& unwrap_device_of(const Context& context, cl_device_id handle);

inline util::ByteView bytes_at(const void* data, size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

// The answer to a clGet*Info call.
class Reply {
 public:
  Reply(size_t capacity, void* out, size_t* size_out)
      : capacity_(capacity), out_(out), size_out_(size_out) {}

  // The type is spelt out, so that the size never depends on the expression's.
  template <typename T>
  void value(std::type_identity_t<T> answer) const {
    bytes(bytes_at(&answer, sizeof answer));
  }
  template <typename Range>
  void list(const Range& answers) const {
    bytes(std::as_bytes(std::span(answers)));
  }
  void handles(const Devices& devices) const;
  void text(std::string_view answer) const;
  void bytes(util::ByteView answer) const;
  // For an answer that the caller writes. Null if only its size is wanted.
  void* reserve(size_t size) const;

  size_t capacity() const { return capacity_; }
  [[noreturn]] static void unknown(cl_uint name);

 private:
  size_t capacity_;
  void* out_;
  size_t* size_out_;
};

// Copies a list that may hold each of `names` once.
Properties checked_properties(const cl_properties* list, std::initializer_list<cl_properties> names,
                              cl_int error);
std::optional<cl_properties> find_property(const Properties& properties, cl_properties name);
// For a property whose value is a list. Its end is left out.
std::optional<std::span<const cl_properties>> find_list(const Properties& properties,
                                                        cl_properties name);

}  // namespace indium::api
