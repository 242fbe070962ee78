#pragma once

#include "tiles/api/internals.hpp"

namespace tilesolve::detail {

inline void generate(const Pattern& pattern, Part part, const Matrix& a) {
  run_flow(a, [&](Flow& flow) {
    flow.begin_stage("GENERATE");
    flow.generate(pattern, part, block_of(a));
  });
}

}  // namespace tilesolve::detail
