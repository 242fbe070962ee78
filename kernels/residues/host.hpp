#pragma once

#include "kernels/residues/operands.hpp"

// Products by residues in plain C++, on one thread. They are the reference for the GPU's, which
// give the same bits.

namespace tilesolve::detail::residues::host {

/// Writes format.depth exponents that bring each column of `a` and the same column of `b` to one
/// size, when `a` is converted with sign 1 and `b` with sign -1. They hold for these rows only.
void balance(const Format& format, const Factor& a, const Factor& b, int* exponents);

/// Writes one record for each row of the factor.
void convert(const Format& format, const Factor& factor, const Records& records,
             const InnerScaling& scaling = {});

void multiply(const Product& product);

}  // namespace tilesolve::detail::residues::host
