"""The state of a factorization in a pickle. Every later release has to read each version of it."""

from typing import Any

from ._algebra import algebra_of
from ._frameworks import place_of
from ._step import Step

_VERSION = 1


def state_of(array: Any, step: Step, **others: Any) -> dict[str, Any]:
    """The array's framework pickles it. GPU ids are left out, as they belong to one machine."""
    place = place_of(array)
    return {
        "version": _VERSION,
        "array": algebra_of(place).constant(array),
        "type": place.type_name(array),
        "lower": step.lower,
        "on_cpu": step.devices == (),
        "device_memory": step.device_memory,
        "arithmetic": step.arithmetic,
        "raises": step.raises,
        **others,
    }


def restored(state: dict[str, Any]) -> tuple[Any, Step]:
    if state["version"] > _VERSION:
        raise ValueError(
            f"the pickle has version {state['version']} of its format, and this tilesolve reads "
            f"only up to {_VERSION}; upgrade tilesolve"
        )
    array, raises = state["array"], state["raises"]
    if (name := place_of(array).type_name(array)) != state["type"]:
        raise TypeError(
            f"a pickled {state['type']} factor came back as {name}; is jax_enable_x64 off?"
        )
    machine = () if state["on_cpu"] else None, state["device_memory"], state["arithmetic"]
    return array, Step("", state["lower"], *machine, may_wait=raises, raises=raises)
