"""GPTQ for one layer: each column's rounding error is made up for by the columns after it."""

import torch

import tilesolve


def quantized(weights: torch.Tensor, inputs: torch.Tensor, step: float) -> torch.Tensor:
    hessian = inputs.T @ inputs
    # In place of damping, cholesky, cholesky_inverse and a second cholesky.
    u = tilesolve.factor_of_inverse(hessian, relative_jitter=0.01).factor
    weights = weights.clone()
    for j in range(weights.shape[1]):
        rounded = (weights[:, j] / step).round() * step
        weights[:, j + 1 :] -= torch.outer((weights[:, j] - rounded) / u[j, j], u[j, j + 1 :])
        weights[:, j] = rounded
    return weights


def layer(n: int, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Its weights, and correlated inputs."""
    torch.manual_seed(1)
    return torch.randn(64, n, device=device), torch.randn(4 * n, n, device=device).cumsum(1)


if __name__ == "__main__":
    weights, inputs = layer(256, "cuda" if torch.cuda.is_available() else "cpu")
    errors = [
        (inputs @ (weights - other).T).norm()
        for other in (quantized(weights, inputs, 0.25), (weights * 4).round() / 4)
    ]
    print(f"error {errors[0] / errors[1]:.2f} of plain rounding's")
