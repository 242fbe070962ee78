"""What differs between NumPy, PyTorch, CuPy and JAX. None but NumPy is ever imported here."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import DType, Index

# The library leaves 1 GiB of what is free alone, and its handles and workspaces take about as much.
_WORKSPACE_BYTES = 2 << 30

_CUDA_DEVICE = 2  # in DLPack
_HOST_DEVICES = (1, 3)

_NO_SCOPE = nullcontext()

# These keep what takes NumPy longer to work out than a small matrix takes to invert.
_type_names: dict[Any, str] = {}
_WORKING_TYPES: dict[str, DType] = {
    **{name: np.dtype(name) for name in ("float32", "float64", "complex64", "complex128")},
    "float16": np.dtype(np.float32),
    "bfloat16": np.dtype(np.float32),
    "complex32": np.dtype(np.complex64),
}
TYPE_NAMES: dict[DType, str] = {
    np.dtype(name): name
    for name in ("float32", "float64", "complex64", "complex128", "int32", "uint8")
}


class Place:
    """A framework and one of its devices. This is NumPy's; the others say how they differ."""

    name = "NumPy"
    gpu: int | None = None
    xp: Any = np
    has_streams = False
    """Whether its arrays can be handed back with work on them still under way."""

    def accept(self, a: Any) -> Any:
        """Returns `a` as a plain array, or says why it cannot be used."""
        if type(a) is np.ndarray:
            return a
        if isinstance(a, np.ndarray):
            if np.ma.is_masked(a):
                raise TypeError("the array has masked entries; fill them first")
        elif hasattr(type(a), "nnz") or hasattr(type(a), "nse"):  # SciPy's and CuPy's; JAX's
            raise TypeError(f"a {type(a).__name__} is sparse, and tilesolve takes dense arrays")
        elif hasattr(a, "__dlpack_device__"):
            if a.__dlpack_device__()[0] not in _HOST_DEVICES:
                raise TypeError(
                    f"a {type(a).__name__} on a GPU must be made a PyTorch, CuPy or JAX array"
                )
            if not hasattr(a, "__array__"):
                return np.from_dlpack(a)
        return np.asarray(a)

    def scope(self, waits: bool = True) -> AbstractContextManager[object]:
        """Within it, the framework works on this device. Refuses to be traced, and if the call
        `waits`, to be captured.
        """
        return _NO_SCOPE

    def is_capturing(self) -> bool:
        """Whether a CUDA graph is capturing the current stream."""
        return False

    def type_name(self, a: Any) -> str:
        dtype = a.dtype
        if dtype not in _type_names:
            _type_names[dtype] = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
        return _type_names[dtype]

    def working_dtype(self, a: Any) -> DType:
        name = self.type_name(a)
        if name in _WORKING_TYPES:
            return _WORKING_TYPES[name]
        if name.startswith(("int", "uint", "bool")):
            return self.dtype_for_integers()
        raise TypeError(f"tilesolve takes dense numbers of at most double precision, not {name}")

    def dtype_for_integers(self) -> DType:
        return np.dtype(np.float64)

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
        """For DLPack; None if the memory does not hold the values as they are."""
        flags = a.flags
        if not (flags.aligned and a.dtype.isnative):
            return None
        if not flags.forc and any(s % a.itemsize for s in a.strides):
            return None
        try:
            return a.__dlpack__(max_version=(1, 0))  # type: ignore[no-any-return]
        except TypeError:  # before NumPy 2.1, which cannot mark a capsule as read-only
            return a.__dlpack__() if flags.writeable else None

    def is_writable(self, a: Any) -> bool:
        return bool(a.flags.writeable)

    def note_write(self, a: Any) -> None:
        """Tells the framework that the user's array is about to change."""

    def stream(self) -> int:
        """The current cudaStream_t."""
        return 0

    def make_room(self, size: int) -> None:
        """Has the framework return the memory that it holds unused, if `size` bytes are lacking."""


class _PyTorch(Place):
    name = "PyTorch"

    def __init__(self, torch: Any, a: Any) -> None:
        if not (a.is_cpu or (a.is_cuda and torch.version.hip is None)):
            raise TypeError(f"the tensor is on '{a.device}', which is not the CPU or an NVIDIA GPU")
        self.xp = torch
        self.device = a.device
        self.gpu = self.device.index if a.is_cuda else None
        self.has_streams = a.is_cuda

    def accept(self, a: Any) -> Any:
        if self.xp._C._functorch.is_functorch_wrapped_tensor(a):
            raise TypeError(
                "the tensor is inside torch.vmap or another torch.func transform: call tilesolve "
                "outside it, where it takes a whole batch of shape (..., n, n)"
            )
        if a.requires_grad or self.xp.autograd.forward_ad.unpack_dual(a).tangent is not None:
            raise ValueError(
                "the tensor requires gradients, which tilesolve does not compute; "
                "pass tensor.detach() to do without them"
            )
        if a.layout != self.xp.strided or a.is_nested:
            raise TypeError("the tensor is sparse or nested, and tilesolve takes dense ones")
        return a

    def scope(self, waits: bool = True) -> AbstractContextManager[object]:
        self._refuse_tracing()
        _refuse_capture(waits and self.is_capturing())
        return _NO_SCOPE

    def is_capturing(self) -> bool:
        return self.gpu is not None and bool(self.xp.cuda.is_current_stream_capturing())

    def _refuse_tracing(self) -> None:
        """A trace would hold the copy of the input, and none of the work on it."""
        fx_tracing = sys.modules.get("torch.fx.experimental.proxy_tensor")
        fx_tracer = getattr(fx_tracing, "get_proxy_mode", lambda: None)()
        if self.xp.jit.is_tracing() or fx_tracer is not None:
            raise TypeError(
                "tilesolve cannot be traced: call it outside torch.jit.trace, torch.export "
                "and make_fx"
            )

    def empty(self, shape: Index, dtype: DType) -> Any:
        return self.xp.empty(shape, dtype=getattr(self.xp, TYPE_NAMES[dtype]), device=self.device)

    def strides(self, a: Any) -> Index:
        return tuple(a.stride())

    def copy(self, a: Any, dtype: DType) -> Any:
        return self.empty(a.shape, dtype).copy_(a)

    def assign(self, target: Any, source: Any) -> None:
        with self.xp.inference_mode(target.is_inference()):
            target.copy_(source)

    def from_host(self, values: NDArray[Any]) -> Any:
        return self.xp.as_tensor(values, device=self.device)

    def capsule(self, a: Any) -> object | None:
        if a.is_conj() or a.is_neg() or a.data_ptr() % a.element_size():
            return None
        return self.xp.to_dlpack(a)  # type: ignore[no-any-return]

    def is_writable(self, a: Any) -> bool:
        return True

    def note_write(self, a: Any) -> None:
        if not a.is_inference():  # so that a backward pass that saved it fails, and is not wrong
            self.xp.autograd.graph.increment_version(a)

    def stream(self) -> int:
        # As PyTorch's own compiled code asks for it. cuda.current_stream is ten times as slow.
        return 0 if self.gpu is None else int(self.xp._C._cuda_getCurrentRawStream(self.gpu))

    def make_room(self, size: int) -> None:
        if (
            self.gpu is not None
            and self.xp.cuda.mem_get_info(self.gpu)[0] < size + _WORKSPACE_BYTES
        ):
            self.xp.cuda.empty_cache()


class _CuPy(Place):
    name = "CuPy"
    has_streams = True

    def __init__(self, cupy: Any, a: Any) -> None:
        self.xp = cupy
        self.gpu = a.device.id

    def accept(self, a: Any) -> Any:
        if a.__dlpack_device__()[0] != _CUDA_DEVICE:
            raise TypeError("the array is in managed memory, or not on an NVIDIA GPU")
        return a

    @contextmanager
    def scope(self, waits: bool = True) -> Iterator[None]:
        with self.xp.cuda.Device(self.gpu):
            _refuse_capture(waits and self.is_capturing())
            yield

    def is_capturing(self) -> bool:
        return bool(self.xp.cuda.get_current_stream().is_capturing())

    def capsule(self, a: Any) -> object | None:
        if any(s < 0 or s % a.itemsize for s in (a.data.ptr, *a.strides)):
            return None
        return a.__dlpack__(stream=-1)  # type: ignore[no-any-return]

    def is_writable(self, a: Any) -> bool:
        return True

    def stream(self) -> int:
        return int(self.xp.cuda.get_current_stream().ptr)

    def make_room(self, size: int) -> None:
        if self.xp.cuda.runtime.memGetInfo()[0] < size + _WORKSPACE_BYTES:
            self.xp.get_default_memory_pool().free_all_blocks()


class _Jax(Place):
    """Its arrays cannot change, so a result goes into a new one that nothing else has seen."""

    name = "JAX"

    def __init__(self, jax: Any, a: Any) -> None:
        if isinstance(a, jax.core.Tracer):
            raise TypeError(
                "a traced JAX value is not an array: call tilesolve outside jit, grad and vmap"
            )
        if len(a.devices()) != 1:
            raise ValueError("the array is spread over several devices; put it on one")
        kind, number = a.__dlpack_device__()
        if kind != _CUDA_DEVICE and kind not in _HOST_DEVICES:
            raise TypeError(f"the array is on {a.device}, which is not the CPU or an NVIDIA GPU")
        self.jax = jax
        self.xp = jax.numpy
        (self.device,) = a.devices()
        self.gpu = number if kind == _CUDA_DEVICE else None

    def accept(self, a: Any) -> Any:
        if self.jax.dtypes.canonicalize_dtype(a.dtype) != a.dtype:
            raise TypeError(f"the array is {a.dtype}, but jax_enable_x64 is off")
        return a

    @contextmanager
    def scope(self, waits: bool = True) -> Iterator[None]:
        with (
            self.jax.ensure_compile_time_eval(),
            self.jax.default_device(self.device),
            self.jax.default_matmul_precision("highest"),
            self.jax.numpy_rank_promotion("allow"),
            self.jax.numpy_dtype_promotion("standard"),
        ):
            yield

    def dtype_for_integers(self) -> DType:
        return np.dtype(np.float64 if self.jax.config.jax_enable_x64 else np.float32)

    def strides(self, a: Any) -> Index:
        return ()

    def copy(self, a: Any, dtype: DType) -> Any:
        return self.xp.array(a, dtype=dtype, copy=True)

    def capsule(self, a: Any) -> object | None:
        return a.block_until_ready().__dlpack__()  # type: ignore[no-any-return]

    def is_writable(self, a: Any) -> bool:
        return False


def _refuse_capture(capturing: bool) -> None:
    if capturing:
        raise RuntimeError(
            "this call waits for its results, so a CUDA graph cannot capture it; those that take "
            "errors='return' do not"
        )


_NUMPY = Place()


def place_of(a: Any) -> Place:
    if type(a) is np.ndarray:
        return _NUMPY
    for module, array_class, place in (
        ("torch", "Tensor", _PyTorch),
        ("cupy", "ndarray", _CuPy),
        ("jax", "Array", _Jax),
    ):
        framework = sys.modules.get(module)
        if isinstance(a, getattr(framework, array_class, ())):
            return place(framework, a)
    return _NUMPY
