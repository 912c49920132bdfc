// What all OpenCL objects share.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "frontend/core/callbacks.hpp"
#include "frontend/core/error.hpp"
#include "frontend/core/fork.hpp"

namespace indium::core {

// Unlikely values, so that a stray pointer seldom passes for a handle.
enum class Tag : uint64_t {
  Destroyed = 0,
  Platform = 0x1d1a'0b1e'c700'0001,
  Device,
  Context,
  Queue,
  Event,
  Memory,
  Sampler,
  Program,
  Kernel,
  CommandBuffer,
  MutableCommand,
  Semaphore,
};

// The ICD loader's table of entry points, which frontend/api defines.
const void* dispatch_table();

// What a loader with cl_khr_icd 2.0 has asked us to put into each new object.
inline std::atomic<void*> loader_data = nullptr;

// What a handle points to. The loader reads the first two words.
struct HandleHeader {
  const void* dispatch;
  void* dispatch_data;
  volatile Tag tag;  // Volatile, or the compiler would drop the destructor's store.
};

// Objects own each other through std::shared_ptr. The application's references are counted apart,
// and together hold one more.
class Object : public std::enable_shared_from_this<Object>, public HandleHeader {
 public:
  Object(const Object&) = delete;

  void retain();
  // False if the application holds no reference.
  bool release();
  cl_uint reference_count() const;

  // For objects from make_with_destructor_callbacks. The newest callback runs first.
  void on_destruction(std::function<void()> callback);

  template <typename T, typename... Args>
  static std::shared_ptr<T> make_with_destructor_callbacks(Args&&... args) {
    T* created = new T(std::forward<Args>(args)...);
    created->free_ = [](Object* object) { delete static_cast<T*>(object); };
    return {created, [](T* object) { object->destroy(); }};
  }

 protected:
  explicit Object(Tag kind) : HandleHeader{dispatch_table(), loader_data, kind} {}
  ~Object() { tag = Tag::Destroyed; }

 private:
  void destroy();

  mutable Mutex mutex_;
  cl_uint references_ = 0;
  std::shared_ptr<Object> self_;
  Tasks destruction_;  // The callbacks, if there are any, and then a call of free_.
  void (*free_)(Object*) = nullptr;
};

// An object with its handle type, and the error for a handle that is not one of these.
template <typename HandleType, Tag Kind, cl_int Invalid>
class ObjectOf : public Object {
 public:
  using Handle = HandleType;
  static constexpr Tag kind = Kind;
  static constexpr cl_int invalid_handle = Invalid;

  Handle handle() const {
    return reinterpret_cast<Handle>(static_cast<HandleHeader*>(const_cast<ObjectOf*>(this)));
  }

 protected:
  ObjectOf() : Object(Kind) {}
};

template <typename T>
std::shared_ptr<T> share(T& object) {
  return std::static_pointer_cast<T>(object.shared_from_this());
}

// A property list as it was given, with its terminator. Empty if none was.
using Properties = std::vector<cl_properties>;

}  // namespace indium::core
