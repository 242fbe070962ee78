#pragma once

#include <cstddef>

#include "tiles/core/tiled_matrix.hpp"

// What residues gain and cost on a GPU, as the members of Executor with these names say.

namespace tilesolve::detail::gpu {

bool gains_from_residues(int gpu, const Layout& matrix, bool ends_with_trtri);
std::size_t residue_workspace_bytes(int gpu, const Layout& matrix, int extra_moduli);

}  // namespace tilesolve::detail::gpu
