#pragma once

#include <vector>

#include "tiles/core/task.hpp"

// Queues run in order, and memory is reused in order, so the order of submission matters.
// Both functions keep every dependency, and make urgent whatever an urgent task waits for.

namespace tilesolve::detail {

/// Moves each step's urgent tasks ahead of the other tasks of the last `steps` steps.
std::vector<Task> with_look_ahead(const std::vector<Task>& tasks, Index steps);

/// Takes up to `steps` steps at a time, and gives each tile all of their updates in one visit.
/// That divides the traffic with the host by about `steps`.
std::vector<Task> in_windows(const std::vector<Task>& tasks, Index steps);

}  // namespace tilesolve::detail
