"""The objects of the JSON output, with their fields as attributes."""

from __future__ import annotations

import json
from typing import Any


class Record:
    """One JSON object. `records.pyi` lists the fields of each kind."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        vars(self).update(fields)

    def to_dict(self) -> dict[str, Any]:
        """The object as the command prints it, for `json` or pandas."""
        return {name: _plain(value) for name, value in self._fields.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields.items())
        return f"{type(self).__name__}({fields})"


def parse(text: str) -> Any:
    return json.loads(text, object_hook=Record)


def fields_of(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = parse(text)._fields
    return fields


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value
