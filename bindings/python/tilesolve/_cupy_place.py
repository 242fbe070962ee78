"""CuPy's arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._place import CUDA_DEVICE, WORKSPACE_BYTES, Place, refuse_capture


class CuPyPlace(Place):
    name = "CuPy"
    has_streams = True

    def __init__(self, cupy: Any, a: Any) -> None:
        self.xp = cupy
        self.gpu = a.device.id

    def checked(self, a: Any) -> Any:
        if a.__dlpack_device__()[0] != CUDA_DEVICE:
            raise TypeError("the array is in managed memory, or not on an NVIDIA GPU")
        return a

    @contextmanager
    def scope(self, waits: bool = True) -> Iterator[None]:
        with self.xp.cuda.Device(self.gpu):
            refuse_capture(waits and self.is_capturing())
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
        if self.xp.cuda.runtime.memGetInfo()[0] < size + WORKSPACE_BYTES:
            self.xp.get_default_memory_pool().free_all_blocks()
