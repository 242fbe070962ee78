#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tiles/io/parsed_values.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/table/cells.hpp"

// Tables whose rows begin with sample ids, as geneticists' phenotype files do.

namespace tilesolve::io {

/// FID or IID, as in PLINK.
bool is_sample_id_title(const std::string& title);

/// The share of a column's cells that are the samples' ids, alone or after their families'.
double share_of_ids(Rows rows, Index column, const SampleIds& samples);

/// Whether the rows begin with two whole numbers that could be anyone's FID and IID.
bool begin_like_ids(Rows rows);

/// The first column of values that holds each sample's id once, if there is one.
std::optional<Index> column_of_ids(const ParsedValues& values, const Header& table,
                                   const SampleIds& samples);

/// What a table has before its values.
struct RowLabels {
  const Cells& header;
  Index columns;
  /// The last two of each row, with a tab between.
  std::vector<std::string> ids;
};

/// If the labels are sample ids, this puts the table's names in the samples' order, and returns
/// each sample's row in the file. Otherwise it returns nothing.
std::vector<Index> match_samples(const std::filesystem::path& path, RowLabels labels,
                                 const SampleIds& samples, const ParsedValues& values,
                                 Header& table);

}  // namespace tilesolve::io
