"""Write the tables of scenario.md from the schema and the shipped plugins: python docs/scenario.py.

A comment such as <!-- keys: Range --> in the page names what the table below it lists.
"""

import json
import re
from pathlib import Path

from facilityclust import CostModel, Method
from facilityclust.model.options import schema_of
from facilityclust.registry.hooks import Registry
from facilityclust.scenario import schema

PAGE = Path(__file__).with_suffix(".md")
TYPES = {"integer": "whole number", "number": "number", "string": "text", "boolean": "true or false", "object": "table"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
TABLES = dict.fromkeys(("Layer", "Source", "Within"), "[reading keys](#reading-keys)") | {"Range": "range"}


def refreshed(page):
    """The page, with what stands between each pair of comments written anew."""
    writers = {"keys": keys_of, "options": options_of}
    return re.sub(
        r"(<!-- (keys|options): (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{writers[found[2]](found[3])}\n\n{found[4]}",
        page,
        flags=re.S,
    )


def keys_of(name):
    """A section's own keys. Those that it inherits have a table of their own."""
    section = getattr(schema, name)
    return table(section, section.__annotations__)


def options_of(name):
    kind = {"CostModel": CostModel, "Method": Method}[name]
    parts = []
    for offer in Registry().offers():
        if offer.kind is kind and offer.plugin.__module__.split(".")[0] in ("facilityclust", "facilityclust_plugins"):
            options = table(schema_of(offer.plugin), offer.options) if offer.options else "It takes no options."
            parts += [f"### `{offer.plugin.name}`", options]
    return "\n\n".join(parts)


def table(model, keys):
    shapes = model.model_json_schema()["properties"]
    lines = ["| key | type | default | meaning |", "| --- | --- | --- | --- |"]
    for key in keys:
        field = model.model_fields[key]
        if not field.description:
            raise ValueError(f"{model.__name__}.{key} needs a description.")
        lines.append(f"| `{key}` | {type_of(shapes[key])} | {default_of(field)} | {field.description} |")
    return "\n".join(lines)


def type_of(shape):
    """A JSON schema, in words."""
    if "anyOf" in shape:
        return " or ".join(type_of(each) for each in shape["anyOf"] if each.get("type") != "null")
    if "$ref" in shape:
        return TABLES.get(shape["$ref"].rpartition("/")[2], "table")
    if "enum" in shape or "const" in shape:
        return ", ".join(f"`{json.dumps(value)}`" for value in shape.get("enum") or [shape["const"]])
    if shape["type"] == "array":
        return f"list ({type_of(shape['items'])})"
    bounds = ", ".join(f"{sign} {shape[key]:,.10g}" for key, sign in BOUNDS.items() if key in shape)
    return "file" if shape.get("format") == "path" else f"{TYPES[shape['type']]} {bounds}".rstrip()


def default_of(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value is None or isinstance(value, schema.Section):
        return ""
    return f"`{value:g}`" if isinstance(value, float) else f"`{json.dumps(value, default=dict)}`"


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text("utf-8")), "utf-8")
