"""JAX's arrays."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from numpy.typing import NDArray

from ._place import CUDA_DEVICE, HOST_DEVICES, Place
from ._types import DType, Index


class JaxPlace(Place):
    """Its arrays cannot change, so a result goes into a new one that nothing else has seen."""

    name = "JAX"
    _is_committed = False

    def __init__(self, jax: Any, a: Any) -> None:
        self.jax = jax
        self.xp = jax.numpy
        self.knows_device = not (a is None or self.is_traced(a))
        if not self.knows_device:
            return
        if len(a.devices()) != 1:
            raise ValueError("the array is spread over several devices; put it on one")
        kind, number = a.__dlpack_device__()
        if kind != CUDA_DEVICE and kind not in HOST_DEVICES:
            raise TypeError(f"the array is on {a.device}, which is not the CPU or an NVIDIA GPU")
        (self.device,) = a.devices()
        self.gpu = number if kind == CUDA_DEVICE else None
        self._is_committed = a.committed

    def is_traced(self, *values: Any) -> bool:
        return any(isinstance(a, self.jax.core.Tracer) for a in values)

    def checked(self, a: Any) -> Any:
        if self.jax.dtypes.canonicalize_dtype(a.dtype) != a.dtype:
            raise TypeError(f"the array is {a.dtype}, but jax_enable_x64 is off")
        return a

    @contextmanager
    def scope(self, waits: bool = True) -> Iterator[None]:
        with self.jax.ensure_compile_time_eval(), self.settings():
            yield

    @contextmanager
    def settings(self) -> Iterator[None]:
        """Those that our own operations need, whatever the user's are."""
        with (
            self.jax.default_device(self.device) if self.knows_device else nullcontext(),
            self.jax.default_matmul_precision("highest"),
            self.jax.numpy_rank_promotion("allow"),
            self.jax.numpy_dtype_promotion("standard"),
        ):
            yield

    def type_for_integers(self) -> str:
        return "float64" if self.jax.config.jax_enable_x64 else "float32"

    def strides(self, a: Any) -> Index:
        return ()

    def empty(self, shape: Index, dtype: DType) -> Any:
        return self._committed_alike(super().empty(shape, dtype))

    def copy(self, a: Any, dtype: DType) -> Any:
        return self._committed_alike(self.xp.array(a, dtype=dtype, copy=True))

    def from_host(self, values: NDArray[Any]) -> Any:
        return self._committed_alike(super().from_host(values))

    def _committed_alike(self, new: Any) -> Any:
        """JAX moves an array that is not committed to its default device, at its next use."""
        return self.jax.device_put(new, self.device) if self._is_committed else new

    def capsule(self, a: Any) -> object | None:
        return a.block_until_ready().__dlpack__()  # type: ignore[no-any-return]

    def is_writable(self, a: Any) -> bool:
        return False
