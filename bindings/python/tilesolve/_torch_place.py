"""PyTorch's tensors."""

import sys
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._place import TYPE_NAMES, WORKSPACE_BYTES, Place, refuse_capture
from ._types import DType, Index


class _AsTorchErrors:
    """Within it, our numerical errors become PyTorch's as well."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, np.linalg.LinAlgError):
            from ._torch_errors import for_torch

            raise for_torch(error).with_traceback(trace) from None


_AS_TORCH_ERRORS = _AsTorchErrors()


def _is_in_fx() -> bool:
    tracing = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return tracing is not None and tracing.get_proxy_mode() is not None


class TorchPlace(Place):
    name = "PyTorch"

    def __init__(self, torch: Any, a: Any) -> None:
        if not (a.is_cpu or (a.is_cuda and torch.version.hip is None)):
            raise TypeError(f"the tensor is on '{a.device}', which is not the CPU or an NVIDIA GPU")
        self.xp = torch
        self.device = a.device
        self.gpu = self.device.index if a.is_cuda else None
        self.has_streams = a.is_cuda

    def is_traced(self, *values: Any) -> bool:
        return (
            self.is_recorded(*values) or self.is_differentiated(*values) or self.is_mapped(*values)
        )

    def is_recorded(self, *values: Any) -> bool:
        """Whether only an operator would be noticed: by a compiler, or by a kind of tensor."""
        torch = self.xp
        if torch.compiler.is_compiling() or _is_in_fx():
            return True
        for a in values:
            if isinstance(a, torch.Tensor) and (
                type(a).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
                or torch._C._functorch.is_legacy_batchedtensor(a)
            ):
                return True
        return False

    def is_mapped(self, *values: Any) -> bool:
        """Whether this is within vmap, or another of torch.func's transforms."""
        torch = self.xp
        if torch._C._are_functorch_transforms_active():
            return True
        if not torch.compiler.is_compiling():
            for a in values:  # which may have outlived its transform
                if isinstance(a, torch.Tensor) and torch._C._functorch.is_functorch_wrapped_tensor(
                    a
                ):
                    return True
        return False

    def is_differentiated(self, *values: Any) -> bool:
        torch = self.xp
        is_forward = torch.autograd.forward_ad._current_level >= 0
        for a in values:
            if isinstance(a, torch.Tensor) and (
                (a.requires_grad and torch.is_grad_enabled())
                or (is_forward and self.has_tangent(a))
            ):
                return True
        return False

    def has_tangent(self, a: Any) -> bool:
        """Compiled code enters forward mode's one level without telling Python, so it is named."""
        if self.xp._C._functorch.is_legacy_batchedtensor(a):
            return False
        return self.xp.autograd.forward_ad.unpack_dual(a, level=0).tangent is not None

    def accept(self, a: Any) -> Any:
        return self.checked(a.detach() if a.requires_grad else a)

    def checked(self, a: Any) -> Any:
        if a.layout != self.xp.strided or a.is_nested:
            raise TypeError("the tensor is sparse or nested, and tilesolve takes dense ones")
        return a

    def scope(self, waits: bool = True) -> AbstractContextManager[object]:
        if self.xp._C._get_tracing_state():  # it would hold the copy of the input, and no more
            raise TypeError("tilesolve cannot be traced by torch.jit.trace; use torch.compile")
        refuse_capture(waits and self.is_capturing())
        return _AS_TORCH_ERRORS

    def is_capturing(self) -> bool:
        return self.gpu is not None and bool(self.xp.cuda.is_current_stream_capturing())

    def type_name(self, a: Any) -> str:
        return str(a.dtype)[len("torch.") :]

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
        if self.gpu is not None and self.xp.cuda.mem_get_info(self.gpu)[0] < size + WORKSPACE_BYTES:
            self.xp.cuda.empty_cache()
