"""Prints docs/config.md from the schema. `make docs` runs it."""

import json

from regreport.config.schema import Config

INTRODUCTION = """# Config reference

`make docs` writes this page from the schema, which `regreport schema` prints for editors.

Only `data.path` (or `data.sql`) and `model` are required. Paths are relative to the config file.
Unknown and repeated keys are errors. Where a list is expected, one value will do. Inside `[ ]` a comma
splits an item, so quote any item that holds one. `--set key.path=value` overrides a setting for one run.
At the top level a key may be dotted, as messages give it: `data.decimal: ","`.
"""


def kinds(schema):
    return [kind for option in schema.get("anyOf", ()) for kind in kinds(option)] or [schema]


def tables(schema, definitions, prefix=""):
    rows, nested = [], []
    for key, setting in schema["properties"].items():
        options = [option.get("items") or option for option in kinds(setting)]
        for option in kinds(setting):
            for inner, path in ((option, f"{key}."), (option.get("additionalProperties") or {}, f"{key}.NAME.")):
                if "$ref" in inner:
                    nested += tables(definitions[inner["$ref"].rpartition("/")[2]], definitions, prefix + path)
        choices = ", ".join(f"`{choice}`" for option in options for choice in option.get("enum", ()))
        default = setting.get("default")
        plain = default not in (None, "", []) and not isinstance(default, dict) and len(str(default)) < 40
        meaning = " ".join(setting["description"].split()) + (f" Choices: {choices}." if choices else "")
        rows.append(f"| `{key}` | {f'`{json.dumps(default)}`' if plain else ''} | {meaning} |")
    title = f"`{prefix[:-1]}`" if prefix else "Top level"
    return ["\n".join([f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""]), *nested]


if __name__ == "__main__":
    whole = Config.model_json_schema()
    print("\n".join([INTRODUCTION, *tables(whole, whole["$defs"])]), end="")
