"""Tells the frameworks' arrays apart, without importing any."""

import sys
from typing import Any

import numpy as np

from ._cupy_place import CuPyPlace
from ._jax_place import JaxPlace
from ._place import Place
from ._torch_place import TorchPlace

_NUMPY = Place()


def place_of(a: Any) -> Place:
    if type(a) is np.ndarray:
        return _NUMPY
    for module, array_class, place in (
        ("torch", "Tensor", TorchPlace),
        ("cupy", "ndarray", CuPyPlace),
        ("jax", "Array", JaxPlace),
    ):
        framework = sys.modules.get(module)
        if isinstance(a, getattr(framework, array_class, ())):
            return place(framework, a)
    return _NUMPY


def beside(place: Place, b: Any) -> Place:
    """The place of an operand beside `a`. Nothing moves between frameworks or devices unasked."""
    other = place_of(b)
    if other.name != place.name:
        raise TypeError(f"a is a {place.name} array, so b must be one, not a {type(b).__name__}")
    if other.gpu != place.gpu and place.knows_device and other.knows_device:
        a_is, b_is = ("the host" if p.gpu is None else f"GPU {p.gpu}" for p in (place, other))
        raise ValueError(f"a is on {a_is}, but b is on {b_is}")
    return other
