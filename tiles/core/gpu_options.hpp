#pragma once

namespace tilesolve::detail {

/// How a tile goes from one grid device to another.
enum class CopyRoute {
  Auto,    ///< Peer between GPUs that can reach each other, and otherwise Staged
  Peer,    ///< by CUDA's peer calls, even within one GPU
  Staged,  ///< through pinned host memory, even within one GPU
};

/// What tests can ask of a GPU. Users can choose the route too.
struct GpuOptions {
  /// Fills a workspace with NaN each time that it is handed out.
  bool poisons_workspaces = false;
  /// Multiplies residues as a card other than Hopper would, and batches as one with slow FP64.
  bool keeps_to_portable = false;
  CopyRoute copy_route = CopyRoute::Auto;
};

}  // namespace tilesolve::detail
