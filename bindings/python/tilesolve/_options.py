"""The keywords that the functions share."""

import math
import numbers
from typing import NamedTuple

from ._contexts import Context, context_for
from ._frameworks import Place
from ._stack import Stack
from ._types import Arithmetic, Devices, Errors, Jitter

# Up to this, the CPU is done with a host matrix before a GPU has it, let alone has started.
_LONGEST_SIDE_FOR_CPU = 256


class Options(NamedTuple):
    overwrite_a: bool
    devices: Devices
    device_memory: float | None
    arithmetic: Arithmetic
    errors: Errors = "raise"
    lower: bool | None = None
    jitter: Jitter = 0.0
    general: bool = False

    def waits(self, place: Place) -> bool:
        """Whether the call returns only when its work is done."""
        if self.errors not in ("raise", "return"):
            raise ValueError(f"errors must be 'raise' or 'return', not {self.errors!r}")
        return self.errors == "raise" or not place.has_streams

    def amount_of_jitter(self) -> float | None:
        """None for an automatic one."""
        jitter = self.jitter
        if isinstance(jitter, str) and jitter == "auto":
            return None
        is_amount = isinstance(jitter, (float, numbers.Real)) and not isinstance(jitter, bool)
        if not (is_amount and 0 <= float(jitter) < math.inf):
            raise ValueError(f"jitter must be 'auto' or a finite amount from 0 up, not {jitter!r}")
        return float(jitter)

    def context_for(self, place: Place, a: Stack) -> Context:
        is_small = max(a.shape[-2:]) <= _LONGEST_SIDE_FOR_CPU
        return context_for(place.gpu, self.devices, self.device_memory, self.arithmetic, is_small)
