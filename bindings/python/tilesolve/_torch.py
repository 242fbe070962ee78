"""Steps in PyTorch: an operator for its compilers, and a Function for autograd and torch.func."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.autograd import forward_ad

from ._algebra import Algebra, diagonal_of
from ._frameworks import place_of
from ._place import REAL_TYPES
from ._rules import RULES, Rule, Solve, vmapped
from ._step import IDENTITIES, Step, evaluate
from ._torch_place import TorchPlace


class TorchAlgebra(Algebra):
    place: TorchPlace

    def scope(self) -> AbstractContextManager[object]:
        return nullcontext() if torch.compiler.is_compiling() else super().scope()

    def has_values(self, *arrays: Any) -> bool:
        place = self.place
        return not (place.is_recorded(*arrays) or place.is_mapped(*arrays) or place.is_capturing())

    def constant(self, a: Any) -> Any:
        return a.detach()

    def run_traced(self, step: Step, *operands: Any) -> Sequence[Any]:
        if torch.compiler.is_dynamo_compiling():
            from ._torch_compile import run_in_graph

            return run_in_graph(tuple(step), *operands)
        results: Sequence[Any]
        if self.place.is_mapped(*operands):
            results = _Differentiable.apply(step, *operands)
        elif self.needs_derivative(*operands):
            results = _apply_unmapped(step, *operands)
        else:
            results = _values(step, *operands)
        return results

    def needs_derivative(self, *operands: Any) -> bool:
        return self.place.is_differentiated(*operands) or any(map(self.place.has_tangent, operands))

    def array(self, values: Any) -> Any:
        return torch.as_tensor(values, device=self.place.device)

    def cast(self, a: Any, type_name: str) -> Any:
        dtype = getattr(torch, type_name)
        return a if a.dtype == dtype else a.to(dtype)

    def matmul(self, a: Any, b: Any) -> Any:
        if torch.compiler.is_dynamo_compiling():
            from ._torch_compile import matmul_in_graph

            return matmul_in_graph(a, b)
        if a.dtype not in (torch.float32, torch.complex64) or not _rounds_products(a.device.type):
            return a @ b
        wide = torch.promote_types(a.dtype, torch.float64)
        return (a.to(wide) @ b.to(wide)).to(a.dtype)

    def plus_diagonal(self, a: Any, values: Any) -> Any:
        if self.place.is_mapped(a, values):  # they may be mapped where `a` is not
            return a + torch.diag_embed(torch.zeros_like(diagonal_of(a)) + values)
        result = a.clone()
        diagonal_of(result).add_(values)
        return result

    def half_triangle(self, a: Any, lower: bool) -> Any:
        result = self.triangle(a, lower)
        diagonal_of(result).mul_(0.5)
        return result

    def bordered(self, a: Any, column: Any, corner: Any, lower: bool) -> Any:
        if self.place.is_traced(a, column, corner):
            return self._concatenated(a, column, corner, lower)
        return super().bordered(a, column, corner, lower)

    def _empty(self, shape: tuple[int, ...], like: Any) -> Any:
        return like.new_empty(shape)


def algebra_for(a: Any) -> TorchAlgebra:
    return TorchAlgebra(place_of(a))


def _rounds_products(device_type: str) -> bool:
    """Whether autocast or TF32 would take single precision's place."""
    try:
        is_reduced = torch.get_float32_matmul_precision() != "highest"
    except RuntimeError:  # it has been set for one back end alone
        return True
    return bool(is_reduced or torch.is_autocast_enabled(device_type))


def _by_operator(step: Step, a: Any, b: Any = None) -> Sequence[Any]:
    return tuple(torch.ops.tilesolve.step(a, b, *step)[: len(step.shapes(tuple(a.shape)))])


def _values(step: Step, a: Any, *b: Any) -> Sequence[Any]:
    """With no derivative. Going round the operator saves its dispatch."""
    if TorchPlace(torch, a).is_recorded(a, *b):
        return _by_operator(step, a, *b)
    if step.routine in IDENTITIES:
        return (a.detach(),)
    # Autograd would not let the user change a view that we made.
    return tuple(
        one if one._base is None else one.contiguous().detach() for one in evaluate(step, a, *b)
    )


def _rule(step: Step, saved: Sequence[Any], like: Any) -> Rule:
    return RULES[step.routine](algebra_for(like), step, *saved)


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(step: Step, *operands: Any) -> Sequence[Any]:
        return _values(step, *operands)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Sequence[Any]) -> None:
        step, a = inputs[:2]
        rule = RULES[step.routine]
        saved = a if rule.reads_a else None, output[0] if rule.reads_x else None
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        ctx.mark_non_differentiable(*output[1:])
        ctx.set_materialize_grads(False)
        ctx.step, ctx.result_count = step, len(output)

    @staticmethod
    def backward(ctx: Any, g: Any, *_: Any) -> tuple[Any, ...]:
        if g is None:
            return (None,) * len(ctx.needs_input_grad)
        rule = _rule(ctx.step, ctx.saved_tensors, g)
        if not isinstance(rule, Solve):
            return None, rule.gradient(g)
        for_b = rule.gradient_for_b(g)
        return None, rule.gradient(for_b) if ctx.needs_input_grad[1] else None, for_b

    @staticmethod
    def jvp(ctx: Any, _: Any, *tangents: Any) -> tuple[Any, ...]:
        # PyTorch switches forward mode off here, so an outer jvp would silently find zero.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [
                x if x is None else forward_ad.unpack_dual(x, level=0).primal
                for x in ctx.saved_tensors
            ]
            given = next(tangent for tangent in tangents if tangent is not None)
            tangent = _rule(ctx.step, saved, given).tangent(*tangents)
        return (tangent, *[None] * (ctx.result_count - 1))

    @staticmethod
    def vmap(_: Any, axes: Sequence[Any], step: Step, *operands: Any) -> tuple[Any, Any]:
        results, result_axes = vmapped(algebra_for(operands[0]), step, operands, axes[1:])
        return tuple(results), tuple(result_axes)


# Function.apply inspects a signature on its way here, which takes as long as a small call.
_apply_unmapped = super(torch.autograd.Function, _Differentiable).apply


def _padded(results: Sequence[Any]) -> tuple[Any, ...]:
    """The operator always gives three tensors."""
    return (*results, *[results[0].new_empty(0) for _ in range(3 - len(results))])


def _operator(a: Any, b: Any, *fields: Any) -> tuple[Any, ...]:
    step = Step(*fields)
    results = evaluate(step, a) if b is None else evaluate(step, a, b)
    if step.routine in IDENTITIES:
        return _padded([a.clone(memory_format=torch.contiguous_format)])
    return _padded([result.contiguous() for result in results])


def _fake_operator(a: Any, b: Any, *fields: Any) -> tuple[Any, ...]:
    step, name = Step(*fields), place_of(a).type_name(a)
    shapes = step.shapes(tuple(a.shape), None if b is None else tuple(b.shape))
    types = [getattr(torch, one) for one in step.types(name, REAL_TYPES[name])]
    return _padded([a.new_empty(s, dtype=t) for s, t in zip(shapes, types, strict=True)])


class _DifferentiableOperator(_Differentiable):
    @staticmethod
    def forward(step: Step, *operands: Any) -> Sequence[Any]:
        return _by_operator(step, *operands)


def _operator_with_derivatives(a: Any, b: Any, *fields: Any) -> tuple[Any, ...]:
    """For a recorded graph. register_autograd would give forward mode a silent zero."""
    algebra, operands = algebra_for(a), (a,) if b is None else (a, b)
    if algebra.place.is_mapped() or algebra.needs_derivative(*operands):
        return _padded(_DifferentiableOperator.apply(Step(*fields), *operands))
    with torch._C._AutoDispatchBelowAutograd():
        return tuple(torch.ops.tilesolve.step(a, b, *fields))


torch.library.define(
    "tilesolve::step",
    "(Tensor a, Tensor? b, str routine, bool? lower, int[]? devices, int? device_memory, "
    "str? arithmetic, bool may_wait, bool raises, bool gives_info, bool warns, "
    "bool warns_of_jitter, float? tolerance, float? jitter, SymInt first_row) "
    "-> (Tensor, Tensor, Tensor)",
    # It may wait, so the compiler must leave it out of its CUDA graphs.
    tags=[torch.Tag.cudagraph_unsafe] if hasattr(torch.Tag, "cudagraph_unsafe") else [],
)
torch.library.impl("tilesolve::step", ("cpu", "cuda"), _operator)
torch.library.impl("tilesolve::step", "Autograd", _operator_with_derivatives)
torch.library.impl("tilesolve::step", "FuncTorchDynamicLayerFrontMode", _operator_with_derivatives)
torch.library.register_fake("tilesolve::step", _fake_operator)
