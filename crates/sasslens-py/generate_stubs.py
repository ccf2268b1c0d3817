"""Prints python/sasslens/records.pyi, from the JSON Schemas in docs/schemas."""

import json
import keyword
from pathlib import Path
from typing import Any

SCHEMAS = Path(__file__).resolve().parents[2] / "docs/schemas"
COMMANDS = ["summary", "annotate", "calls", "explain", "inlines", "check", "diff", "what-if"]
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
HEAD = '''"""The fields of each object in the JSON output. generate_stubs.py writes this file."""

from typing import Any, Literal

from ._record import Record
'''

Schema = dict[str, Any]


class Stubs:
    """The classes for one command's schema."""

    def __init__(self, command: str, root: Schema, classes: dict[str, str]) -> None:
        self.prefix = command.title().replace("-", "")
        self.root, self.classes = root, classes
        self.names: dict[str, str] = {}
        self.type_of({"$ref": "#"})

    def type_of(self, schema: Schema) -> str:
        if "$ref" in schema:
            return self.reference(schema["$ref"])
        options = schema.get("anyOf") or schema.get("oneOf")
        if options:
            values = [json.dumps(value) for each in options for value in each.get("enum", [each.get("const")])]
            if "null" not in values:
                return f"Literal[{', '.join(values)}]"
            return " | ".join(dict.fromkeys(self.type_of(option) for option in options))
        if "enum" in schema or "const" in schema:
            return f"Literal[{', '.join(map(repr, schema.get('enum') or [schema['const']]))}]"
        kinds = schema.get("type", [])
        return " | ".join(self.plain(kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds)) or "Any"

    def plain(self, kind: str, schema: Schema) -> str:
        if kind == "array":
            return f"list[{self.type_of(schema.get('items', {}))}]"
        return SCALARS.get(kind, "Any")

    def reference(self, pointer: str) -> str:
        if pointer not in self.names:
            schema = self.root if pointer == "#" else self.root["$defs"][pointer.split("/")[-1]]
            if "properties" not in schema:
                return self.type_of(schema)
            name = self.prefix + ("Record" if pointer == "#" else pointer.split("/")[-1].removesuffix("Record"))
            self.names[pointer] = name
            self.classes[name] = self.body(schema)
        return self.names[pointer]

    def body(self, schema: Schema) -> str:
        fields = [(name, field) for name, field in schema["properties"].items() if not keyword.iskeyword(name)]
        return "".join(f"    {name}: {self.type_of(field)}\n" for name, field in fields)


def main() -> None:
    classes: dict[str, str] = {}
    for command in COMMANDS:
        Stubs(command, json.loads((SCHEMAS / f"{command}.json").read_bytes()), classes)
    print(HEAD, *(f"class {name}(Record):\n{body}" for name, body in classes.items()), sep="\n")
    print("class Line(AnnotateLine):\n    file: str | None\n    function: str")


if __name__ == "__main__":
    main()
