#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/dense.hpp"
#include "tilesolve/cluster.hpp"

// Every rank runs every test. They use no ASSERT, which would take one rank out of step.

namespace tilesolve::testing {

int own_rank();
int rank_count();
inline bool is_last_rank() { return own_rank() == rank_count() - 1; }

/// A context for each grid that the job's ranks can form.
std::vector<Context> every_grid();

/// A matrix with these values, which stores the triangle if one is given.
Matrix holding(Context& context, const Dense& values, Precision precision, Index tile_size,
               std::optional<Uplo> triangle = {});

template <class Kind, class Call>
void expect_error(const Call& call, const std::string& cause) {
  EXPECT_THAT(call, ::testing::ThrowsMessage<Kind>(::testing::HasSubstr(cause)));
}

/// What an error that only the last rank has had begins with.
inline std::string from_last_rank() {
  return rank_count() == 1 ? "" : "rank " + std::to_string(rank_count() - 1) + ": ";
}

}  // namespace tilesolve::testing
