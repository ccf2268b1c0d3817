"""What the module's functions return."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native, records
from ._notebook import to_html
from ._record import Record, fields_of, parse

if TYPE_CHECKING:
    from ._session import Path, Session


class Kernel(records.SummaryRecord):
    """A kernel, or a separately compiled function.

    Its attributes are the fields of `sasslens summary --format json`. The rest is worked out when first asked for.
    """

    def __init__(self, session: Session, function: _native.Function, summary: str) -> None:
        super().__init__(fields_of(summary))
        self._session, self._function = session, function
        # The property gives these same calls, with more fields.
        del vars(self)["calls"]

    @cached_property
    def bodies(self) -> list[records.AnnotateBody]:
        """The kernel's own source and that of each function in it, as in `annotate`."""
        bodies: list[records.AnnotateBody] = self._read(self._function.annotate()).bodies
        return bodies

    @cached_property
    def lines(self) -> list[records.Line]:
        """The lines of all bodies that have instructions, each with its `file` and `function`."""
        lines: list[Any] = []
        for body in self.bodies:
            for line in body.lines:
                lines.append(Record({"file": body.file, "function": body.function, **line._fields}))
        return lines

    @cached_property
    def calls(self) -> list[records.CallsCall]:  # type: ignore[override]
        """Each CALL instruction, with its cause, its place and the values held across it, as in `calls`."""
        calls: list[records.CallsCall] = self._read(self._function.calls()).calls
        return calls

    @cached_property
    def values(self) -> list[records.ExplainValue]:
        """What the registers hold at the peak."""
        return self.explain().values

    @cached_property
    def inlines(self) -> records.InlinesRecord:
        """The root of the inline tree, as in `inlines`."""
        root: records.InlinesRecord = self._read(self._function.inlines())
        return root

    def explain(self, at: tuple[Path, int] | None = None) -> records.ExplainRecord:
        """All of `explain`, at the peak or at a line such as `("mesh.cu", 18)`."""
        explanation: records.ExplainRecord = self._read(self._function.explain(at))
        return explanation

    def listing(self) -> str:
        """The text of `annotate`."""
        return self._function.listing(False)

    def _read(self, answer: str) -> Any:
        self._session.tell(stacklevel=5)
        return parse(answer)

    def __repr__(self) -> str:
        return f"<Kernel {self.name} ({self.arch}): {self.registers} registers, peak {self.peak_live}>"

    def _repr_html_(self) -> str:
        return to_html(self._function.listing(True))


class _Printed(Record):
    """A record that prints as the command's text."""

    def __init__(self, fields: str, text: str) -> None:
        super().__init__(fields_of(fields))
        self._text = text

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return to_html(self._text)


class Report(_Printed, records.CheckRecord):
    """The result of `check`. It is true if the check passed."""

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    def __bool__(self) -> bool:
        return self.passed


class Diff(_Printed, records.DiffRecord):
    """The result of `diff`."""


class Variants(_Printed, records.WhatIfRecord):
    """The result of `what_if` for one kernel."""
