#pragma once

#include "tiles/io/table/readings.hpp"

namespace tilesolve::io {

/// Tries each plausible reading. If several fit, it takes the likeliest with a warning, or refuses
/// the table if none is likelier. If none fits, it gives the nearest, so that parsing finds the
/// cause.
Reading choose_reading(const std::filesystem::path& path, const Expectation& expected);

}  // namespace tilesolve::io
