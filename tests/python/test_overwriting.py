"""What overwrite_a and overwrite_b must leave alone. A budget takes matrices one by one."""

import numpy as np
import pytest
from support import only, positive_definite, random

import tilesolve

pytestmark = only("numpy", "torch-cpu", "torch-cuda")
each_route = pytest.mark.parametrize("route", [{}, {"device_memory": 1e8}], ids=["batch", "tiles"])
each_method = pytest.mark.parametrize("general", [False, True])


@each_route
@each_method
def test_b_may_be_a_view_of_the_a_that_is_overwritten(kind, route, general):
    a = kind.make(positive_definite(150))
    x = tilesolve.solve(a, a[:, 1:4], overwrite_a=True, general=general, **route)
    kind.check(x, a, np.eye(150)[:, 1:4])


@each_route
@each_method
@pytest.mark.parametrize("columns", [2, 50])
def test_b_survives_a_failure(kind, route, general, columns):
    values, sides = positive_definite(4, batch=(2,)), random((2, 4, columns))
    b = kind.make(sides)
    singular = kind.make(values * [[[1]], [[0]]])
    with pytest.raises(np.linalg.LinAlgError):
        tilesolve.solve(singular, b, overwrite_b=True, general=general, **route)
    np.testing.assert_array_equal(kind.read(b), sides)
    assert tilesolve.solve(kind.make(values), b, overwrite_b=True, general=general, **route) is b
    kind.check(b, b, np.linalg.solve(values, sides))


@each_route
@pytest.mark.parametrize(
    "call",
    [
        tilesolve.slogdet,
        lambda a, **how: tilesolve.solve(a, +a[0], **how),
        lambda a, **how: tilesolve.solve(a, +a[0], general=True, **how),
    ],
)
def test_a_is_refused_before_it_is_overwritten(kind, route, call):
    values = positive_definite(150, batch=(3,))
    values[2, 0, 1] = np.nan
    a = kind.make(values)
    with pytest.raises(ValueError, match="NaN"):
        call(a, overwrite_a=True, **route)
    np.testing.assert_array_equal(kind.read(a), values)


@each_route
def test_a_broadcast_a_is_kept(kind, route):
    values, sides = positive_definite(150), random((3, 150, 1))
    one = kind.make(values)
    a = kind.module.broadcast_to(one, (3, 150, 150))
    x = tilesolve.solve(a, kind.make(sides), overwrite_a=True, **route)
    kind.check(x, one, np.linalg.solve(values, sides))
    np.testing.assert_array_equal(kind.read(one), values)


def test_an_inference_tensor_is_overwritten(kind):
    values, sides = positive_definite(5), random((5,))
    with pytest.importorskip("torch").inference_mode():
        a, b = kind.make(values), kind.make(sides)
    assert tilesolve.solve(a, b, overwrite_b=True) is b
    kind.check(b, b, np.linalg.solve(values, sides))
    assert tilesolve.inv(a, overwrite_a=True, jitter="auto") is a
    kind.check(a, a, np.linalg.inv(values))
