#pragma once

#include "tiles/io/parsed_values.hpp"
#include "tiles/io/table/readings.hpp"

namespace tilesolve::io {

/// Adds a warning to `table` for each column that may have been dropped or fitted by mistake.
/// Where the shape must be square, it has ruled those out.
void warn_of_columns(const Reading& reading, const Expectation& expected,
                     const ParsedValues& values, Header& table);

/// Adds one if a line above the values has a power of ten, which may be their scale.
void warn_of_scale(std::string_view line, Header& table);

}  // namespace tilesolve::io
