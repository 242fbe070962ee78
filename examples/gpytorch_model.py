"""An exact Gaussian process in GPyTorch. One line of `forward` hands its algebra to tilesolve."""

import gpytorch
import torch

import tilesolve


class Model(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, x: torch.Tensor, y: torch.Tensor) -> None:
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.mean = gpytorch.means.ConstantMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        covariance = tilesolve.as_linear_operator(self.kernel(x))  # the one line
        return gpytorch.distributions.MultivariateNormal(self.mean(x), covariance)


def observations(n: int, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(1)
    x = torch.rand(n, dtype=torch.float64, device=device)
    return x, torch.sin(6 * x) + 0.1 * torch.randn_like(x)


def train(model: Model, steps: int) -> None:
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.2)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = -likelihood(model(*model.train_inputs), model.train_targets)
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    x, y = observations(500, "cuda" if torch.cuda.is_available() else "cpu")
    model = Model(x, y).to(x)
    train(model, 50)
    print(f"noise {model.likelihood.noise.sqrt().item():.2f}")
