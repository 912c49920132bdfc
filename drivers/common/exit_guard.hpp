#pragma once

#include <functional>

namespace indium::common {

// For the application's thread that opens a vendor's library. If that is the main thread, its
// `exit` also waits before the handlers that the library registers in the middle of `work`.
void guard_exit_of_main_thread();

// For a background thread that calls a vendor's library, which may not outlast the library's exit
// handlers. `exit` waits for `work` to end. If it has begun already, the thread sleeps for good.
void unless_exiting(const std::function<void()>& work);

}  // namespace indium::common
