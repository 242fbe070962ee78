"""Our errors as they are raised for tensors. Pickles name these classes, so they must stay here."""

import numpy as np
import torch

from . import _errors


class LinAlgError(np.linalg.LinAlgError, torch.linalg.LinAlgError):  # type: ignore[misc]
    pass


class NotPositiveDefinite(_errors.NotPositiveDefinite, LinAlgError):
    pass


def for_torch(error: np.linalg.LinAlgError) -> LinAlgError:
    is_pivot = isinstance(error, _errors.NotPositiveDefinite)
    return (NotPositiveDefinite if is_pivot else LinAlgError)(*error.args)
