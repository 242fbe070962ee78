"""Pickles and copies. Those in stored/ were written by earlier releases, and must never change."""

import copy
import pickle
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, general, only, positive_definite, random, run_python

import tilesolve

STORED = Path(__file__).parent / "stored"
each_way = pytest.mark.parametrize(
    "twin_of", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)


@pytest.fixture
def kind(kind):
    """JAX unpickles an array onto its default device."""
    with kind.module.default_device(kind.jax_device) if kind.framework == "jax" else nullcontext():
        yield kind


@each_way
@pytest.mark.parametrize("jitter", [0.5, "auto", [0.25, 1]])
def test_a_cholesky_comes_back_whole(kind, twin_of, jitter):
    a, b = kind.make(positive_definite(6, np.complex128, (2,))), kind.make(random((6,)))
    factor = tilesolve.cholesky(a, lower=True, jitter=jitter)

    def results(f):
        larger = f.extend(a[..., :1] / 4, a[..., :1, :1])
        return f.factor, f.solve(b), f.logdet(), f.rcond(), larger.factor

    twin = twin_of(factor)
    assert twin.lower
    assert twin.jitter.tolist() == factor.jitter.tolist()
    for found, expected in zip(results(twin), results(factor), strict=True):
        kind.check(found, expected, kind.read(expected))


@each_way
def test_an_lu_comes_back_whole(kind, twin_of):
    a, b = kind.make(general(6, 6, batch=(2,))), kind.make(random((6,)))

    def results(lu):
        return lu.factors, lu.solve(b, "T"), lu.inverse(), lu.rcond(), *lu.slogdet()

    lu = tilesolve.lu(a)
    twin = twin_of(lu)
    assert twin.pivots.tolist() == lu.pivots.tolist()
    for found, expected in zip(results(twin), results(lu), strict=True):
        kind.check(found, expected, kind.read(expected))


@each_way
def test_a_twin_has_memory_of_its_own(twin_of):
    for factorize in tilesolve.cholesky, tilesolve.lu:
        a = np.eye(2) * 4
        twin = twin_of(factorize(a, overwrite_a=True))
        a[...] = 0
        assert_close(twin.inverse(), np.eye(2) / 4)


@only("torch-cpu")
@each_way
def test_a_twin_has_no_gradient(kind, twin_of):
    a = kind.make(np.eye(2) * 4).requires_grad_()
    logdet = twin_of(tilesolve.cholesky(a, relative_jitter=1)).logdet()
    kind.check(logdet, a, np.log(64))
    assert not logdet.requires_grad


@each_way
@pytest.mark.parametrize(
    "kind_of", [tilesolve.NotPositiveDefinite, tilesolve.NearlySingularWarning]
)
def test_exceptions_come_back_whole(twin_of, kind_of):
    twin = twin_of(kind_of("it failed", 2, (1,)))
    assert (type(twin), twin.args[0], twin.index, twin.batch_index) == (
        kind_of,
        "it failed",
        2,
        (1,),
    )


def test_version_1_opens():
    factor, lu, error = pickle.loads((STORED / "version_1.pickle").read_bytes())
    assert factor.lower
    assert factor.jitter.tolist() == [1, 2]
    assert_close(factor.factor, np.array([[[3, 0], [1, 2]], [[2, 0], [1, 3]]]))
    assert_close(factor.solve([12, 8])[0], np.ones(2))
    assert_close(factor.rcond()[0], np.array(1 / 4))
    assert_close(lu.solve([4, 3]), np.ones(2))
    assert_close(lu.rcond(), np.array(5 / 16))
    assert lu.pivots.tolist() == [1, 1]
    assert (type(error), error.index) == (tilesolve.NotPositiveDefinite, 1)


def test_a_later_version_is_refused_by_name():
    factor = tilesolve.cholesky([[4.0]])
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        object.__new__(tilesolve.Cholesky).__setstate__(factor.__getstate__() | {"version": 2})


@only("jax-cpu")
def test_jax_in_another_process(kind, tmp_path):
    (tmp_path / "f").write_bytes(pickle.dumps(tilesolve.cholesky(kind.make([[4.0]]))))
    output = run_python(f"""
        import jax, pathlib, pickle
        stored = pathlib.Path({str(tmp_path / "f")!r}).read_bytes()
        print(jax.jit(lambda f: f.inverse())(pickle.loads(stored)))
        jax.config.update("jax_enable_x64", False)
        try:
            pickle.loads(stored)
        except TypeError as error:
            print("jax_enable_x64" in str(error))
    """)
    assert output.split() == ["[[0.25]]", "True"]
