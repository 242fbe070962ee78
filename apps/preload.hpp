#pragma once

namespace tilesolve::app {

/// `tilesolve run`: becomes the program that the words name, with the LAPACK layer preloaded.
/// The words end in null. It returns only after --help.
void run_with_lapack_layer(const char* const* words);

}  // namespace tilesolve::app
