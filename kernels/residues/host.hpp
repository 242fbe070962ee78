#pragma once

#include "kernels/residues/operands.hpp"

// Products by residues in plain C++, on one thread. They are the reference for the GPU's, which
// give the same bits.

namespace tilesolve::detail::residues::host {

/// Writes one record for each row of the factor.
void convert(const Format& format, const Factor& factor, const Records& records,
             const InnerScaling& scaling = {});

void multiply(const Product& product);

}  // namespace tilesolve::detail::residues::host
