"""Tells which source line, inlined function or call costs a CUDA kernel its registers and stalls.

    for kernel in sasslens.analyze("build/app"):
        print(kernel.name, kernel.registers, kernel.spill_store_bytes)

Every function takes a path, bytes, a compiled Triton, CuPy or Numba kernel, or a list of these, and the keyword
arguments of `Selection`. None needs a GPU, and all release the GIL.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from . import _native
from ._results import Diff, Kernel, Report, Variants
from ._session import Path, Selection
from ._session import Session as _Session
from .errors import AuditError, Error, InputError, InputWarning, NoKernelError, ReadError, RebuildError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__ = _native.VERSION
__all__ = [
    "AuditError",
    "Diff",
    "Error",
    "InputError",
    "InputWarning",
    "Kernel",
    "NoKernelError",
    "ReadError",
    "RebuildError",
    "Report",
    "Selection",
    "Variants",
    "analyze",
    "check",
    "diff",
    "what_if",
]


def analyze(x: object, **selection: Unpack[Selection]) -> list[Kernel]:
    """The kernels in `x`, in the order of `sasslens summary --format json`."""
    session = _Session(x, selection)
    functions = session.native.functions()
    session.tell()
    return [Kernel(session, function, summary) for function, summary in functions]


def check(
    x: object,
    *,
    baseline: Path | None = None,
    config: Path | None = None,
    budget: Mapping[str, object] | None = None,
    **selection: Unpack[Selection],
) -> Report:
    """Holds `x` to its budgets and its baseline, as `sasslens check` does.

    `config` defaults to the nearest sasslens.toml. `budget` takes its place with the keys of one `[[budget]]`, such as
    `{"registers": 64}`. A check that could not be made raises `AuditError`.
    """
    if config is not None and budget is not None:
        raise TypeError("give `config` or `budget`, not both")
    toml = None
    if budget is not None:
        toml = "[[budget]]\n" + "".join(f"{json.dumps(key)} = {json.dumps(value)}\n" for key, value in budget.items())
    session = _Session(x, selection)
    report = Report(*_native.check(session.native, baseline, config, toml))
    session.tell()
    if report.verdict == "unjudged":
        raise AuditError(str(report))
    return report


def diff(old: object, new: object, *, config: Path | None = None, **selection: Unpack[Selection]) -> Diff:
    """What changed between two builds, two recordings, or a baseline and a build."""
    sessions = []

    def side(x: object, name: str) -> tuple[str, _native.Session | Path]:
        if isinstance(x, (str, os.PathLike)):
            name = os.fspath(x)
            if _native.is_baseline(name):
                return name, name
        sessions.append(_Session(x, selection))
        return name, sessions[-1].native

    compared = Diff(*_native.diff(side(old, "old"), side(new, "new"), config))
    for session in sessions:
        session.tell()
    return compared


def what_if(
    x: object,
    *,
    cap: int | Sequence[int] = (),
    change: str | Sequence[str] = (),
    ptxas: Path | None = None,
    **selection: Unpack[Selection],
) -> list[Variants]:
    """Rebuilds each kernel with ptxas, and gives the price of each variant.

    `cap` is a register cap, and `change` a variant such as `"div-f64,cap=128"`. With neither, it tries the usual ones.
    """
    asked = [f"cap={registers}" for registers in ([cap] if isinstance(cap, int) else cap)]
    asked += [change] if isinstance(change, str) else change
    session = _Session(x, selection)
    kernels = [Variants(*results) for results in _native.what_if(session.native, asked, ptxas)]
    session.tell()
    # The unchanged kernel is one of the variants.
    if not any(len(kernel.variants) > bool(asked) for kernel in kernels):
        raise RebuildError("nothing could be rebuilt\n" + "".join(map(str, kernels[:1])))
    return kernels
