#pragma once

#include <functional>

namespace tilesolve::detail {

inline constexpr int calling_thread = 0;

/// Calls `work(thread)`, which must not throw, on the calling thread and on new ones: `count` in
/// all, or as many as the system gives. They are not OpenMP's, whose idle threads spin, and so take
/// a shared core from the one that they wait for.
void run_on_threads(int count, const std::function<void(int)>& work);

}  // namespace tilesolve::detail
