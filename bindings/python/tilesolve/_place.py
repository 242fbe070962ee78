"""Where an array is, and how the library gets at its memory. No framework is imported here."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import DType, Index

# The library leaves 1 GiB of what is free alone, and its handles and workspaces take about as much.
WORKSPACE_BYTES = 2 << 30

CUDA_DEVICE = 2  # in DLPack
HOST_DEVICES = (1, 3)

_NO_SCOPE = nullcontext()

# These keep what takes NumPy longer to work out than a small matrix takes to invert.
_type_names: dict[Any, str] = {}
_WORKING_TYPES = {
    **{name: name for name in ("float32", "float64", "complex64", "complex128")},
    "float16": "float32",
    "bfloat16": "float32",
    "complex32": "complex64",
}
REAL_TYPES = {
    "float32": "float32",
    "float64": "float64",
    "complex64": "float32",
    "complex128": "float64",
}
TYPE_NAMES: dict[DType, str] = {
    np.dtype(name): name
    for name in ("float32", "float64", "complex64", "complex128", "int32", "uint8")
}
WORKING_DTYPES = {name: np.dtype(name) for name in REAL_TYPES}


def _promoted(one: str, other: str) -> str:
    """NumPy's own would stop PyTorch's compiler."""
    if one == other:
        return one
    is_double = "float64" in (REAL_TYPES[one], REAL_TYPES[other])
    if one.startswith("float") and other.startswith("float"):
        return "float64"
    return "complex128" if is_double else "complex64"


class Place:
    """A framework and one of its devices. This is NumPy's; the others say how they differ."""

    name = "NumPy"
    gpu: int | None = None
    xp: Any = np
    knows_device = True
    has_streams = False
    """Whether its arrays can be handed back with work on them still under way."""

    def is_traced(self, *values: Any) -> bool:
        """Whether the framework must be told of a call on them, to record or differentiate it."""
        return False

    def is_differentiated(self, *values: Any) -> bool:
        """Whether any is a mutable array that a derivative goes through."""
        return False

    def refuse_tracing(self, what: str, *values: Any) -> None:
        if self.is_traced(*values):
            raise TypeError(
                f"{what} has no derivative, and cannot be traced or mapped: call it outside "
                f"{self.name}'s transforms, on arrays that need no gradient"
            )

    def accept(self, a: Any) -> Any:
        """Returns `a` as a plain array, or says why it cannot be used."""
        return a if type(a) is np.ndarray else self.checked(a)

    def checked(self, a: Any) -> Any:
        """The same, but it keeps its derivative."""
        if isinstance(a, np.ndarray):
            if np.ma.is_masked(a):
                raise TypeError("the array has masked entries; fill them first")
        elif hasattr(type(a), "nnz") or hasattr(type(a), "nse"):  # SciPy's and CuPy's; JAX's
            raise TypeError(f"a {type(a).__name__} is sparse, and tilesolve takes dense arrays")
        elif hasattr(a, "__dlpack_device__"):
            if a.__dlpack_device__()[0] not in HOST_DEVICES:
                raise TypeError(
                    f"a {type(a).__name__} on a GPU must be made a PyTorch, CuPy or JAX array"
                )
            if not hasattr(a, "__array__"):
                return np.from_dlpack(a)
        return np.asarray(a)

    def scope(self, waits: bool = True) -> AbstractContextManager[object]:
        """Within it, the framework works on this device. A call that `waits` refuses capture."""
        return _NO_SCOPE

    def is_capturing(self) -> bool:
        """Whether a CUDA graph is capturing the current stream."""
        return False

    def type_name(self, a: Any) -> str:
        dtype = a.dtype
        if dtype not in _type_names:
            _type_names[dtype] = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
        return _type_names[dtype]

    def working_type(self, *arrays: Any) -> str:
        """The name of the one of LAPACK's four types that they are all promoted to."""
        working = ""
        for a in arrays:
            name = self.type_name(a)
            if name.startswith(("int", "uint", "bool")):
                name = self.type_for_integers()
            if name not in _WORKING_TYPES:
                raise TypeError(
                    f"tilesolve takes dense numbers of at most double precision, not {name}"
                )
            working = _promoted(working or _WORKING_TYPES[name], _WORKING_TYPES[name])
        return working

    def working_dtype(self, *arrays: Any) -> DType:
        return WORKING_DTYPES[self.working_type(*arrays)]

    def type_for_integers(self) -> str:
        return "float64"

    def empty(self, shape: Index, dtype: DType) -> Any:
        """A new array in C order."""
        return self.xp.empty(shape, dtype)

    def allocate(self, size: int) -> object:
        """A capsule of so many bytes."""
        return self.capsule(self.empty((size,), np.dtype(np.uint8)))

    def strides(self, a: Any) -> Index:
        return tuple(a.strides)

    def copy(self, a: Any, dtype: DType) -> Any:
        """A new array in C order."""
        return self.xp.array(a, dtype=dtype, order="C", copy=True)

    def assign(self, target: Any, source: Any) -> None:
        target[...] = source

    def from_host(self, values: NDArray[Any]) -> Any:
        return self.xp.asarray(values)

    def capsule(self, a: Any) -> object | None:
        """What the library imports: the array, or DLPack's capsule. None if the memory does
        not hold the values as they are.
        """
        flags = a.flags
        if not (flags.aligned and a.dtype.isnative):
            return None
        if not flags.forc and any(s % a.itemsize for s in a.strides):
            return None
        return a  # type: ignore[no-any-return]

    def is_writable(self, a: Any) -> bool:
        return bool(a.flags.writeable)

    def note_write(self, a: Any) -> None:
        """Tells the framework that the user's array is about to change."""

    def stream(self) -> int:
        """The current cudaStream_t."""
        return 0

    def make_room(self, size: int) -> None:
        """Has the framework return the memory that it holds unused, if `size` bytes are lacking."""


def refuse_capture(capturing: bool) -> None:
    if capturing:
        raise RuntimeError(
            "this call waits for its results, so a CUDA graph cannot capture it; those that take "
            "errors='return' do not"
        )
