#pragma once

namespace tilesolve::detail::starpu {

/// Has StarPU measure this host, unless it has done so, in a process of its own. It resets each GPU
/// that it measures, which in this process would destroy the program's allocations.
/// Throws DeviceError.
void calibrate_apart();

}  // namespace tilesolve::detail::starpu
