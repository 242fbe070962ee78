#pragma once

#include <string>
#include <vector>

#include "tiles/io/parsed_values.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/table/readings.hpp"

// Tables whose rows begin with sample ids, as geneticists' phenotype files do.

namespace tilesolve::io {

/// FID or IID, as in PLINK.
bool is_sample_id_title(const std::string& title);

/// The share of the samples whose ids are in the first or the second column, but not the last.
double share_of_ids(Rows rows, const SampleIds& samples);

/// Given that the first column holds names, whether the individuals' ids follow it.
bool ids_are_second(Rows rows, bool first_may_be_family, const SampleIds& samples);

/// Whether the rows begin with two whole numbers that could be anyone's FID and IID.
bool begin_like_ids(Rows rows);

/// If the rows' names are the expected samples' ids, this puts them in the samples' order, and
/// returns each sample's row in the file. Otherwise it returns nothing. It refuses ids among the
/// values. `ids` has the last two names of each row, with a tab between.
std::vector<Index> match_samples(const std::filesystem::path& path, const Reading& reading,
                                 std::vector<std::string> ids, const Expectation& expected,
                                 const ParsedValues& values, Header& table);

}  // namespace tilesolve::io
