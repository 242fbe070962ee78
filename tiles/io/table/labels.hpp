#pragma once

#include "tiles/io/reader.hpp"
#include "tiles/io/table/cells.hpp"

// Whether a table's first row and first columns look like names.

namespace tilesolve::io {

/// With `rather`, the other way is taken only where the shape demands it.
enum class Look { values, rather_values, either, rather_names, names };

/// Like "id" or "Unnamed: 0".
bool is_index_title(const std::string& title);

/// Of a first row that has numbers in it.
Look look_of_first_row(const Cells& first, Rows below, const Expectation& expected);

/// `header` may be empty.
Look look_of_first_column(const Cells& header, Rows rows, const Expectation& expected);

/// Given that the first column holds names. An index may stand before them, or a family's id.
Index count_name_columns(const Cells& header, Rows rows, const Expectation& expected);

/// Whether a header has the names of the first and the last of the rows.
bool names_the_rows(const Cells& header, Rows rows);

}  // namespace tilesolve::io
