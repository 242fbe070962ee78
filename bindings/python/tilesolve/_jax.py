"""Steps in JAX: one primitive, which calls the library through XLA's foreign function interface."""

import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import _native
from ._algebra import Algebra
from ._batch import Report
from ._jax_place import JaxPlace
from ._options import LONGEST_SIDE_FOR_CPU
from ._place import REAL_TYPES
from ._rules import RULES, Solve, vmapped
from ._step import LOCAL_ROUTINES, Step, local_value

_TARGET = "tilesolve_step"


class JaxAlgebra(Algebra):
    place: JaxPlace

    @contextmanager
    def scope(self) -> Iterator[None]:
        with self.place.settings():
            yield

    def has_values(self, *arrays: Any) -> bool:
        # Under jit, even an operation on constants gives a tracer.
        return not self.place.is_traced(*arrays, jnp.zeros(()) + 1)

    def run_traced(self, step: Step, *operands: Any) -> Sequence[Any]:
        if len(operands) == 2 and jax.sharding.get_abstract_mesh().manual_axes:
            a, b = operands  # shard_map has to see that each varies wherever the other does
            operands = a + jnp.zeros_like(b, shape=()), b + jnp.zeros_like(a, shape=())
        return _step.bind(*operands, step=step)  # type: ignore[no-any-return]

    def cast(self, a: Any, type_name: str) -> Any:
        return jnp.asarray(a, type_name)

    def plus_diagonal(self, a: Any, values: Any) -> Any:
        i = jnp.arange(a.shape[-1])
        return a.at[..., i, i].add(values, unique_indices=True)

    def bordered(self, a: Any, column: Any, corner: Any, lower: bool) -> Any:
        return self._concatenated(a, column, corner, lower)


_ALGEBRA = JaxAlgebra(JaxPlace(jax, None))


@functools.cache
def _register_handlers() -> None:
    for platform in "cpu", "CUDA":
        jax.ffi.register_ffi_target(_TARGET, _native.xla_handler(platform != "cpu"), platform)


def _shapes_and_types(step: Step, *operands: Any) -> list[tuple[Any, str]]:
    name = operands[0].dtype.name
    shapes = step.shapes(*[one.shape for one in operands])
    return list(zip(shapes, step.types(name, REAL_TYPES[name]), strict=True))


def _abstract_values(*operands: Any, step: Step) -> list[Any]:
    """Within shard_map, they vary from device to device as the operands do."""
    model = operands[0]
    unsharded = model.sharding.update(spec=jax.sharding.PartitionSpec())
    return [
        model.update(shape=shape, dtype=np.dtype(name), weak_type=False, sharding=unsharded)
        for shape, name in _shapes_and_types(step, *operands)
    ]


def _values(a: Any, *b: Any, step: Step) -> list[Any]:
    if step.routine in LOCAL_ROUTINES:
        return [local_value(jnp, step, a)]
    if a.size == 0:
        results = [jnp.zeros(*one) for one in _shapes_and_types(step, a, *b)]
        if step.routine == "log_determinant":
            results[0] = results[0].at[..., 0, 0].set(1)
        return results

    _register_handlers()
    outputs = _shapes_and_types(step._replace(gives_info=True), a, *b)
    arithmetic = -1 if step.arithmetic is None else _native.Arithmetic[step.arithmetic].value
    result, info, *jitter = jax.ffi.ffi_call(
        _TARGET, [jax.ShapeDtypeStruct(*one) for one in outputs]
    )(
        a,
        *b,
        routine=np.int32(_native.Routine[step.routine].value),
        lower=np.bool_(step.lower),
        tolerance=np.float64(math.nan if step.tolerance is None else step.tolerance),
        jitter=np.float64(math.nan if step.jitter is None else step.jitter),
        is_cpu=np.bool_(step.devices == ()),
        is_small=np.bool_(a.shape[-1] <= LONGEST_SIDE_FOR_CPU),
        devices=np.array(step.devices or (), np.int32),
        device_memory=np.int64(step.device_memory or 0),
        arithmetic=np.int32(arithmetic),
    )
    return [result, *[info] * step.gives_info, *jitter]


def _jvp(operands: Sequence[Any], tangents: Sequence[Any], *, step: Step) -> tuple[Any, Any]:
    results = _step.bind(*operands, step=step)
    rule = RULES[step.routine](_ALGEBRA, step, operands[0], results[0])
    with _ALGEBRA.scope():
        tangent = rule.tangent(*[None if type(one) is ad.Zero else one for one in tangents])
    return results, [tangent, *[ad.Zero(jax.typeof(one).to_tangent_aval()) for one in results[1:]]]


def _transpose(cotangents: Sequence[Any], a: Any, _b: Any, *, step: Step) -> list[Any]:
    """JAX makes its gradients from the tangents, whose only steps are solves, linear in `b`."""
    rule = RULES[step.routine](_ALGEBRA, step, a, None)
    assert isinstance(rule, Solve)
    if type(cotangents[0]) is ad.Zero:
        return [None, None]
    return [None, rule.gradient_for_b(cotangents[0].conj()).conj()]


def _vmap(operands: Sequence[Any], axes: Sequence[Any], *, step: Step) -> tuple[Any, Any]:
    return vmapped(_ALGEBRA, step, operands, axes)


_step = Primitive("tilesolve")
_step.multiple_results = True
_step.def_impl(_values)
_step.def_abstract_eval(_abstract_values)
mlir.register_lowering(_step, mlir.lower_fun(_values, multiple_results=True))
ad.primitive_jvps[_step] = _jvp
ad.primitive_transposes[_step] = _transpose
batching.primitive_batchers[_step] = _vmap

jax.tree_util.register_dataclass(Report, ["jitter", "iterations", "fell_back"], [])
