#pragma once

#include <functional>

namespace indium::common {

// For a background thread that calls a vendor's library, which may not outlast the library's exit
// handlers. `exit` waits for `work` to end. If it has begun already, the thread sleeps for good.
void unless_exiting(const std::function<void()>& work);

}  // namespace indium::common
