"""Names for the annotations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

Index: TypeAlias = tuple[int, ...]
DType: TypeAlias = np.dtype[Any]
Structure: TypeAlias = Literal["pos", "positive definite"]
Errors: TypeAlias = Literal["raise", "return"]
Devices: TypeAlias = Literal["cpu"] | int | Sequence[int] | None
Arithmetic: TypeAlias = Literal["auto", "native", "residues"] | None


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Amounts: TypeAlias = float | SupportsDLPack | Sequence[Any]
Jitter: TypeAlias = Amounts | Literal["auto"]

if TYPE_CHECKING:
    import typing_extensions

    # The default is for nested lists, which give NumPy arrays.
    Array = typing_extensions.TypeVar("Array", bound=SupportsDLPack, default=NDArray[Any])
    Sides = typing_extensions.TypeVar("Sides", bound=SupportsDLPack, default=NDArray[Any])
else:
    Array = TypeVar("Array")
    Sides = TypeVar("Sides")


class MachineKeywords(TypedDict, total=False):
    devices: Devices
    device_memory: float | None
    arithmetic: Arithmetic


class QrKeywords(MachineKeywords, total=False):
    overwrite_a: bool
    check_finite: bool


class CholeskyKeywords(MachineKeywords, total=False):
    jitter: Jitter
    relative_jitter: Amounts


class Keywords(CholeskyKeywords, total=False):
    general: bool
    assume_a: Structure


class InvKeywords(Keywords, total=False):
    lower: bool | None


class SolveKeywords(Keywords, total=False):
    mixed_precision: bool
