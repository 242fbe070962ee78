"""Factors, solves and inverts dense matrices, on NVIDIA GPUs or the CPU.

Every function takes a NumPy, PyTorch, CuPy or JAX array of shape (..., n, n), or for qr and lstsq
(..., m, n), and returns the same kind of array on the same device. They share these keywords, of
which `lower` and the jitters are for positive definite matrices alone:

lower          True or False reads only the lower or only the upper triangle. By default `a` is
               checked to be finite and Hermitian, and the upper triangle is used.
overwrite_a    Work in the memory of `a`, if it can be written and its layout allows. Without
               it, `a` is never changed.
overwrite_b    The same for the right-hand sides `b`.
check_finite   As SciPy has it, but with no effect: a NaN or an infinity in `a` is always found.
jitter         An amount to add to the diagonal, an array with one for each matrix, or "auto" for
               the least that is needed.
relative_jitter
               Adds so many times the diagonal's mean. It too may be an array.
errors         "return" gives (result, info) in place of an exception, with NaN for each matrix that
               has failed. On PyTorch's and CuPy's GPU arrays, the call then does not wait.
devices        "cpu", or GPU ids. By default a GPU array's own, and for a host array all, if any.
device_memory  The most bytes to use on each device, beside the arrays themselves.
arithmetic     "residues" multiplies on integer tensor cores, and "native" never does. "auto" takes
               them where they are faster. By default, what TILESOLVE_ARITHMETIC says, or "auto".

All but lu, qr and lstsq can be differentiated, mapped and compiled by PyTorch and JAX.
A square matrix that is singular to within rounding gives an error or a NearlySingularWarning.
"""

# First, so that an environment with a C++ runtime of its own, as conda's has, loads that one. The
# system's, which our module would bring in, may be too old for what the user imports next.
import numpy as _numpy  # noqa: F401

from . import _commands, _native  # noqa: F401 (in this order: see _commands._CORES)
from ._batch import Report
from ._cholesky import as_linear_operator, cholesky, factor_of_inverse
from ._contexts import clear_cache
from ._errors import NearlySingularWarning, NotPositiveDefinite
from ._factor import Cholesky
from ._installation import offer_cuda_libraries as _offer_cuda_libraries
from ._installation import show_config
from ._linalg import inv, solve
from ._lu import LU, Slogdet, lu, slogdet
from ._qr import ImplicitQ, LeastSquares, lstsq, qr

_offer_cuda_libraries()

__version__: str = _native.version()

__all__ = [
    "LU",
    "Cholesky",
    "ImplicitQ",
    "LeastSquares",
    "NearlySingularWarning",
    "NotPositiveDefinite",
    "Report",
    "Slogdet",
    "as_linear_operator",
    "cholesky",
    "clear_cache",
    "factor_of_inverse",
    "inv",
    "lstsq",
    "lu",
    "qr",
    "show_config",
    "slogdet",
    "solve",
]
