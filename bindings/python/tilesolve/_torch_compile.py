"""What Dynamo puts in its graph unread. Marking these imports Dynamo, which takes seconds."""

from collections.abc import Sequence
from typing import Any

import torch

from ._step import Step
from ._torch import algebra_for


def run_in_graph(fields: tuple[Any, ...], *operands: Any) -> Sequence[Any]:
    return algebra_for(operands[0]).run_traced(Step(*fields), *operands)


def matmul_in_graph(a: Any, b: Any) -> Any:
    return algebra_for(a).matmul(a, b)


torch.compiler.allow_in_graph([run_in_graph, matmul_in_graph])
