#pragma once

#include "tilesolve/types.hpp"

/// A module's one function, which gives its CudaModule or StarpuModule. Release 0.1.0's loader,
/// which checks no build, knows it by other names, and so refuses today's modules too.
extern "C" TILESOLVE_API const void* tilesolve_module();
