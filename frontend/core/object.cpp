#include "frontend/core/object.hpp"

#include "frontend/core/callbacks.hpp"

namespace indium::core {

void Object::retain() {
  const std::lock_guard lock(mutex_);
  if (references_++ == 0) self_ = shared_from_this();
}

bool Object::release() {
  const CallbackScope scope;
  std::shared_ptr<Object> last;  // Outlives the lock, which it may destroy.
  const std::lock_guard lock(mutex_);
  if (references_ == 0) return false;
  if (--references_ == 0) last = std::move(self_);
  return true;
}

cl_uint Object::reference_count() const {
  const std::lock_guard lock(mutex_);
  return references_;
}

void Object::on_destruction(std::function<void()> callback) {
  const std::lock_guard lock(mutex_);
  destructor_callbacks_.push_back(std::move(callback));
}

// The object outlives its callbacks, so that no new one takes its handle before they have run.
void Object::destroy(std::function<void()> free) {
  if (destructor_callbacks_.empty()) return free();
  tag = Tag::Destroyed;
  call_back([this, free = std::move(free)] {
    for (size_t i = destructor_callbacks_.size(); i-- > 0;) destructor_callbacks_[i]();
    free();
  });
}

}  // namespace indium::core
