"""The keywords that the functions share."""

import math
import numbers
from typing import Any, NamedTuple

from ._contexts import Context, context_for
from ._place import Place
from ._stack import Stack
from ._types import Amounts, Arithmetic, Devices, Errors, Jitter

# Up to this, the CPU is done with a host matrix before a GPU has it, let alone has started.
LONGEST_SIDE_FOR_CPU = 256

# A computed matrix, such as an inverse, carries many roundings, so about half the digits must
# agree with its adjoint's. One that is stored in half precision may be off by its last place.
_TOLERANCES = {
    "float64": 1e-8,
    "complex128": 1e-8,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float16": 1e-3,
    "complex32": 2e-3,
    "bfloat16": 1e-2,
}


def symmetry_tolerance(given_type: str, working_type: str) -> float:
    """The given type may be narrower than the working one, and its rounding comes along."""
    return _TOLERANCES.get(given_type) or _TOLERANCES[working_type]


def is_array(value: Any) -> bool:
    if isinstance(value, (float, int, str, numbers.Number)):
        return False
    return isinstance(value, (list, tuple)) or hasattr(value, "shape")


def checked_amount(keyword: str, value: Any) -> float:
    is_amount = isinstance(value, (float, int, numbers.Real)) and not isinstance(value, bool)
    if not (is_amount and 0 <= float(value) < math.inf):
        choices = "'auto' or a finite amount" if keyword == "jitter" else "a finite amount"
        raise ValueError(
            f"{keyword} must be {choices} from 0 up, or an array of amounts, not {value!r}"
        )
    return float(value)


class Options(NamedTuple):
    overwrite_a: bool
    devices: Devices
    device_memory: float | None
    arithmetic: Arithmetic
    errors: Errors = "raise"
    lower: bool | None = None
    jitter: Jitter = 0.0
    relative_jitter: Amounts = 0.0
    general: bool = False
    tolerance: float | None = None
    """For a symmetry check although `lower` is given. No keyword sets this, or the rest."""
    may_wait: bool = False
    """With errors="return", wait all the same if that is faster."""
    checks_overflow: bool = True

    def require_valid(self) -> None:
        if self.lower not in (None, True, False):
            raise ValueError(f"lower must be True, False or None, not {self.lower!r}")
        if self.errors not in ("raise", "return"):
            raise ValueError(f"errors must be 'raise' or 'return', not {self.errors!r}")

    def is_traced(self, place: Place, *arrays: Any) -> bool:
        """Checks the options, too."""
        self.require_valid()
        return place.is_traced(*arrays, self.jitter, self.relative_jitter)

    def waits(self, place: Place) -> bool:
        """Whether the call returns only when its work is done."""
        return self.errors == "raise" or not place.has_streams

    def tolerance_for(self, given_type: str, working_type: str) -> float | None:
        """Of the symmetry check, if there is one."""
        if self.lower is not None or self.general:
            return self.tolerance
        return symmetry_tolerance(given_type, working_type)

    def has_relative_jitter(self) -> bool:
        return is_array(self.relative_jitter) or self.relative_jitter != 0

    def has_varying_jitter(self) -> bool:
        if type(self.jitter) is float is type(self.relative_jitter):
            return self.relative_jitter != 0
        return is_array(self.jitter) or self.has_relative_jitter()

    def amount_of_jitter(self) -> float | None:
        """If it does not vary. None for an automatic one."""
        jitter = self.jitter
        if type(jitter) is float and jitter == 0:
            return 0.0
        if isinstance(jitter, str) and jitter == "auto":
            return None
        return checked_amount("jitter", jitter)

    def context_for(self, place: Place, a: Stack) -> Context:
        is_small = max(a.shape[-2:]) <= LONGEST_SIDE_FOR_CPU
        return context_for(place.gpu, self.devices, self.device_memory, self.arithmetic, is_small)
