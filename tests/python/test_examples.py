"""The Python examples run, and give what their libraries give without us."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support import only, positive_definite, random

import tilesolve

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
on_torch = only("torch-cpu", "torch-cuda")


def example(name, capsys):
    """Its globals, and the figure that it prints."""
    names = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return names, float(capsys.readouterr().out.split()[1])


@on_torch
def test_gpytorch_finds_the_same_hyperparameters_and_predictions(kind, capsys, monkeypatch):
    gpytorch = pytest.importorskip("gpytorch")
    names, noise = example("gpytorch_model.py", capsys)
    assert noise == pytest.approx(0.1, abs=0.02)

    def results():
        x, y = names["observations"](200, kind.device)
        model = names["Model"](x, y).to(x)
        names["train"](model, 20)
        found = list(model.parameters())
        for is_fast in False, True:
            with gpytorch.settings.fast_pred_var(is_fast):
                prediction = model.eval()(x[:7] + 0.01)
                found += [prediction.mean, prediction.variance]
        found.append(model.get_fantasy_model(x[:2] + 0.02, y[:2])(x[:7] + 0.01).variance)
        return [kind.read(one) for one in found]

    with monkeypatch.context() as patch:
        patch.delattr(kind.module.linalg, "cholesky_ex")  # which GPyTorch would factor by
        x, y = names["observations"](20, kind.device)
        names["train"](names["Model"](x, y).to(x), 1)
    ours = results()
    monkeypatch.setattr(tilesolve, "as_linear_operator", lambda covariance: covariance)
    for found, expected in zip(ours, results(), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-7)


@on_torch
def test_the_operator_takes_batches_and_warns_of_jitter(kind):
    operators = pytest.importorskip("linear_operator")
    a, b = kind.make(positive_definite(5, batch=(2,))), kind.make(random((2, 5, 3)))
    ours, theirs = tilesolve.as_linear_operator(a), operators.to_linear_operator(a)
    for call in (
        lambda k: k.add_jitter(0.5).inv_quad_logdet(b, logdet=True, reduce_inv_quad=False)[0],
        lambda k: k.logdet(),
        lambda k: k.solve(b, b.mT),
        lambda k: k[0].inv_quad(b[0]),
        lambda k: k.cholesky(upper=True).to_dense(),
    ):
        kind.check(call(ours), a, kind.read(call(theirs)))
    with pytest.warns(operators.utils.warnings.NumericalWarning, match="1e-10 was added"):
        tilesolve.as_linear_operator(kind.make(np.ones((2, 2)))).logdet()
    with pytest.raises(operators.utils.errors.NotPSDError):
        tilesolve.as_linear_operator(-a).logdet()


def test_nuts_finds_the_noise_by_numpyros_own_density(capsys):
    numpyro = pytest.importorskip("numpyro")
    names, noise = example("numpyro_model.py", capsys)
    assert noise == pytest.approx(0.1, abs=0.02)

    x, y = names["observations"](30)
    point = {"length": 0.3, "noise": 0.2}
    trace = numpyro.infer.util.log_density(names["model"], (x, y), {}, point)[1]
    kernel = np.exp(-(((x[:, None] - x) / 0.3) ** 2) / 2) + 0.04 * np.eye(30)
    expected = numpyro.distributions.MultivariateNormal(0 * x, kernel).log_prob(y)
    np.testing.assert_allclose(
        trace["y"]["fn"].log_factor - 15 * np.log(2 * np.pi), expected, 1e-12
    )


@on_torch
def test_gptq_gets_the_factor_of_its_three_steps(kind, capsys):
    torch = kind.module
    names, share = example("gptq_step.py", capsys)
    assert share < 0.5

    inputs = names["layer"](64, kind.device)[1].double()
    hessian = inputs.T @ inputs
    damped = hessian + 0.01 * hessian.diag().mean() * torch.eye(64, device=kind.device).double()
    expected = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(damped))).mT
    found = tilesolve.factor_of_inverse(hessian, relative_jitter=0.01).factor
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-13)
