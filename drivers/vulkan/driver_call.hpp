// A driver shuts down in exit handlers of its own, and may crash if it is called afterwards.
#pragma once

#include "util/float_mode.hpp"

namespace indium::vulkan {

// Before the first driver is opened. Drivers' exit handlers then get the default floating-point
// mode, and the application's earlier ones its own.
void prepare_for_exit();

// Once a driver has set itself up. From then on `exit` waits for the calls that are under way.
void watch_for_exit();

// Lives while a driver is being called, which then has the default floating-point mode.
class DriverCall {
 public:
  DriverCall();
  ~DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;

  bool is_allowed() const { return is_allowed_; }
  void check() const;  // Throws pipe::Error if it is not.

 private:
  util::DefaultFloatMode float_mode_;
  bool is_allowed_ = false;
};

}  // namespace indium::vulkan
