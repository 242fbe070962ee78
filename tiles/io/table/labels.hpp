#pragma once

#include "tiles/io/reader.hpp"
#include "tiles/io/table/body.hpp"

namespace tilesolve::io {

/// Decides which of the headings, if any, names the columns, and whether the rows' first cells are
/// names. A header that was read as the first row is taken out of `body`. Refuses a table that
/// could be read in two ways.
Names find_labels(const std::filesystem::path& path, const Opening& opening, Body& body,
                  const Expectation& expected);

}  // namespace tilesolve::io
