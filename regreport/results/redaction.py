"""Text that may quote a row, with the quotation taken out: filters, reading notes and settings."""

from dataclasses import replace

from regreport.config.expressions import COMPARISONS, Node
from regreport.config.parser import parse_filter
from regreport.results.stored import Json
from regreport.text import fold
from regreport.wording import Message, say

WITHHELD = "…"
_HARMLESS = ("backend", "column", "count", "delimiter", "encoding", "kinds", "unit")
"""The arguments of reading notes that describe a whole file or column."""


def redacted_note(note: str) -> str:
    """Said again without any other argument. Text that is no message cannot be vouched for at all."""
    if not isinstance(note, Message):
        return WITHHELD
    return say(note.code, **{name: value if name in _HARMLESS else WITHHELD for name, value in note.arguments.items()})


def redacted_filter(text: str, id: str | None) -> str:
    """A threshold stays, and so does a value that every kept row has. Any other value may single out a row."""

    def without_values(node: Node) -> Node:
        if not node.names:
            return Node("number", value=WITHHELD)
        return replace(node, args=tuple(map(without_values, node.args)))

    def redacted(node: Node, always_holds: bool) -> Node:
        if node.op not in (*COMPARISONS, "in"):
            return replace(node, args=tuple(redacted(arg, always_holds and node.op == "and") for arg in node.args))
        tests_id = id is not None and fold(id) in map(fold, node.names)
        harmless = node.op in ("<", "<=", ">", ">=") or (node.op == "==" and always_holds)
        if harmless and not tests_id:
            return replace(node, args=tuple(redacted(arg, False) for arg in node.args))
        return without_values(node)

    condition = parse_filter(text)
    shown = redacted(condition, True)
    return text if shown == condition else str(shown)


def redacted_settings(settings: Json) -> Json:
    """A resolved config, less the settings in which a user names single rows or their values."""
    data, variables = dict(settings["data"]), {}
    if data["filter"]:
        data["filter"] = redacted_filter(data["filter"], data["id"])
    if data["sql"]:
        data["sql"] = data["sql"] | {"query": WITHHELD, "params": dict.fromkeys(data["sql"]["params"], WITHHELD)}
    for name, variable in settings["variables"].items():
        variables[name] = variable | {"real": [WITHHELD for _ in variable["real"]]}
        if data["id"] and fold(name) == fold(data["id"]):
            variables[name]["levels"] = {}
    return settings | {"data": data, "variables": variables}
