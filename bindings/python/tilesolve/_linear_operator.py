"""The operator through which GPyTorch takes its solves and determinants from us."""

from __future__ import annotations

import warnings
from typing import Any

import torch
from linear_operator.operators import LinearOperator, SumLinearOperator, TriangularLinearOperator
from linear_operator.utils.errors import NotPSDError
from linear_operator.utils.warnings import NumericalWarning

from ._cholesky import cholesky
from ._errors import NotPositiveDefinite
from ._factor import Cholesky


class TilesolveLinearOperator(SumLinearOperator):  # type: ignore[misc]
    """A sum of one term, which inherits all that does not need a factorization."""

    _factorization: Cholesky[Any] | None = None
    _was_grad_enabled = False

    def __add__(self, other: Any) -> TilesolveLinearOperator:
        """It outlasts the likelihood's noise."""
        return TilesolveLinearOperator(self._term() + other)

    def add_diagonal(self, diag: Any) -> TilesolveLinearOperator:
        return TilesolveLinearOperator(self._term().add_diagonal(diag))

    def to_dense(self) -> Any:
        return self._term().to_dense()

    def solve(self, right_tensor: Any, left_tensor: Any = None) -> Any:
        x = self._factor().solve(right_tensor)
        if left_tensor is None:
            return x
        return left_tensor @ x if right_tensor.ndim > 1 else (left_tensor @ x[..., None])[..., 0]

    def inv_quad(self, inv_quad_rhs: Any, reduce_inv_quad: bool = True) -> Any:
        columns = inv_quad_rhs[:, None] if inv_quad_rhs.ndim == 1 else inv_quad_rhs
        terms = (columns * self.solve(columns)).sum(-2)
        return terms.sum(-1) if reduce_inv_quad else terms

    def inv_quad_logdet(
        self, inv_quad_rhs: Any = None, logdet: bool = False, reduce_inv_quad: bool = True
    ) -> tuple[Any, Any]:
        return (
            None if inv_quad_rhs is None else self.inv_quad(inv_quad_rhs, reduce_inv_quad),
            self._factor().logdet() if logdet else None,
        )

    def _cholesky(self, upper: bool = False) -> TriangularLinearOperator:
        factor = self._factor().factor
        return TriangularLinearOperator(factor.mT if upper else factor, upper=upper)

    def _choose_root_method(self) -> str:
        return "cholesky"

    def _term(self) -> LinearOperator:
        return self.linear_ops[0]

    def _factor(self) -> Cholesky[Any]:
        """Like GPyTorch, it reads the lower triangle, and adds jitter only if it must."""
        if self._factorization is None or torch.is_grad_enabled() > self._was_grad_enabled:
            try:
                self._factorization = cholesky(self.to_dense(), lower=True, jitter="auto")
            except NotPositiveDefinite as error:  # code that retries a fit catches GPyTorch's
                raise NotPSDError(str(error)) from error
            self._was_grad_enabled = torch.is_grad_enabled()
            if (jitter := self._factorization.jitter).any():
                message = f"{float(jitter.max()):.3g} was added to a diagonal, to make it definite"
                warnings.warn(message, NumericalWarning, stacklevel=2)
        return self._factorization
