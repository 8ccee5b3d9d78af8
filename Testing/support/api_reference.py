"""docs/api.md, from the docstrings of the public names. Run this file to rewrite that page."""

import dataclasses
import inspect
import re
import textwrap
from pathlib import Path

import vst_annotator as vst
from vst_annotator.arguments import type_text

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
INTRODUCTION = """Generated from the docstrings by `python Testing/support/api_reference.py`.

# Python reference

Start with the tutorial, [Python](python.md).

The examples follow `import vst_annotator as vst`. `ct.nrrd` and `seg.nrrd` hold a liver with two lesions,
and `case` and `report` are made from them. `lesions.csv` lists 30 lung nodules, such as `ct1.nrrd`."""
LINE_LENGTH = 110


def sections(docstring):
    """The text under each heading such as "Args:", with the opening text under ""."""
    opening, *rest = re.split(r"(?m)^(Args|Returns|Example):\n", docstring)
    headed = zip(rest[::2], rest[1::2], strict=True)
    return {"": opening.strip()} | {heading: textwrap.dedent(text).strip() for heading, text in headed}


def argument_texts(docstring):
    entries = re.split(r"\n(?=\w)", sections(docstring).get("Args", ""))
    return dict(" ".join(entry.split()).split(": ", 1) for entry in entries if entry)


def call_text(name, function):
    """The call with its defaults, and without types."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return name + str(inspect.Signature(parameters))


def cell(text):
    return text.replace("|", "\\|")


def function_blocks(name, function):
    docstring = inspect.getdoc(function)
    parts, parameters = sections(docstring), inspect.signature(function).parameters
    call = textwrap.fill(call_text(f"vst.{name}", function), LINE_LENGTH, subsequent_indent="    ")
    yield f"```text\n{call}\n```"
    yield parts[""]
    if rows := [
        f"| `{argument}` | `{cell(type_text(parameters[argument].annotation))}` | {cell(text)} |"
        for argument, text in argument_texts(docstring).items()
    ]:
        yield "\n".join(["| Argument | Type | Meaning |", "|---|---|---|", *rows])
    if "Returns" in parts:
        yield f"**Returns:** {parts['Returns']}"
    yield f"```pycon\n{parts['Example']}\n```"


def class_blocks(name, kind):
    parts = sections(inspect.getdoc(kind))
    yield parts[""]
    if dataclasses.is_dataclass(kind):
        fields = ", ".join(f"`{field.name}`" for field in dataclasses.fields(kind) if field.name[0] != "_")
        yield f"Fields: {fields}."
    if rows := list(member_rows(kind)):
        yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])
    if "Example" in parts:
        yield f"```pycon\n{parts['Example']}\n```"


def member_rows(kind):
    for name, member in vars(kind).items():
        is_method = inspect.isroutine(member) and callable(getattr(kind, name))
        if name[0] != "_" and member.__doc__ and (is_method or isinstance(member, property)):
            title = call_text(name, getattr(kind, name)) if is_method else name
            meaning = " ".join(member.__doc__.split("\n\n")[0].split())
            yield f"| `{title}` | {cell(meaning)} |"


def page():
    blocks = [INTRODUCTION]
    for name in vst.__all__:
        public = getattr(vst, name)
        blocks += [
            f"## {name}",
            *(class_blocks if inspect.isclass(public) else function_blocks)(name, public),
        ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
