"""Opens inputs, and passes on what the user must know about them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TypedDict, Union

from . import _native
from ._inputs import Inputs
from .errors import InputError, InputWarning

Path = Union[str, "os.PathLike[str]"]


class Selection(TypedDict, total=False):
    """The keyword arguments that every function takes. Each is the command's option of the same name."""

    kernel: str | None
    arch: str | Sequence[str] | None
    launch: int | None
    source_root: Path | Sequence[Path] | None
    remap: Mapping[str, Path] | None
    unfold: bool
    library: str | Sequence[str] | None
    own: str | Sequence[str] | None
    block_size: int | None
    dynamic_shared: int | None
    spike: int | None


class Session:
    """The opened inputs of one call. Its kernels keep it alive, and with it any temporary source."""

    def __init__(self, x: object, selection: Selection) -> None:
        self._inputs = Inputs(x, _values(selection.get("arch")))
        self._told: set[str] = set()
        chosen: Selection = {**selection, "kernel": selection.get("kernel") or self._inputs.kernel_pattern()}
        self.native = _native.Session(self._inputs.items, _options(chosen))

    def tell(self, stacklevel: int = 3) -> None:
        """Warns once of each problem with the inputs. Damage is an error, since it hides kernels."""
        for text, is_damage in self.native.diagnostics():
            if is_damage:
                raise InputError(text)
            if text not in self._told:
                self._told.add(text)
                warnings.warn(text, InputWarning, stacklevel=stacklevel)


def _options(selection: Selection) -> list[str]:
    """The selection as the command's options, so that one parser decides what each means."""
    options = []
    for name, given in selection.items():
        if name not in Selection.__annotations__:
            raise TypeError(f"unknown keyword argument {name!r}")
        flag = "--" + name.replace("_", "-")
        if isinstance(given, bool):
            options += [flag] if given else []
        else:
            options += [f"{flag}={value}" for value in _values(given)]
    return options


def _values(given: object) -> list[str]:
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [f"{old}={os.fsdecode(new)}" for old, new in given.items()]
    if isinstance(given, (list, tuple)):
        return [value for each in given for value in _values(each)]
    return [os.fsdecode(given) if isinstance(given, os.PathLike) else str(given)]
