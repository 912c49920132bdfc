// A driver shuts down in exit handlers of its own, and may crash if it is called afterwards.
#pragma once

namespace indium::vulkan {

// Once a driver has set itself up. From then on `exit` waits for the calls that are under way.
void watch_for_exit();

// Lives while a driver is being called.
class DriverCall {
 public:
  DriverCall();
  ~DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;

  bool is_allowed() const { return is_allowed_; }
  void check() const;  // Throws pipe::Error if it is not.

 private:
  bool is_allowed_ = false;
};

}  // namespace indium::vulkan
