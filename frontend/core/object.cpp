#include "frontend/core/object.hpp"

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

// The object outlives its callbacks, so that no new one takes its handle before they have run.
void Object::on_destruction(std::function<void()> callback) {
  Tasks tasks = prepare_task([callback = std::move(callback)](cl_int) { callback(); });
  const std::lock_guard lock(mutex_);
  if (destruction_.empty()) destruction_ = prepare_task([this](cl_int) { free_(this); });
  destruction_.splice(destruction_.begin(), tasks);
}

void Object::destroy() {
  if (destruction_.empty()) return free_(this);
  tag = Tag::Destroyed;
  call_back(std::move(destruction_));
}

}  // namespace indium::core
