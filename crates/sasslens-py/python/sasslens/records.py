"""The kinds of object in the JSON output, for type annotations. `records.pyi` lists their fields."""

from ._record import Record


def __getattr__(name: str) -> type[Record]:
    if name[:1].isupper():
        return Record
    raise AttributeError(name)
