"""Write the records' part of schema.ttl from the report's dataclasses and their comments.

Usage: python Testing/support/rdf_schema.py
"""

import inspect
import json
import re
from collections import defaultdict
from pathlib import Path

from vst_annotator.reports import rdf
from vst_annotator.reports.rdf.names import VST
from vst_annotator.reports.rdf.schema import Layout, schema
from vst_annotator.reports.report import Report

SCHEMA = Path(rdf.__file__).with_name("schema.ttl")
MARK = "writes this file.\n"


def record_classes():
    """Each class that is a node, with the classes whose fields it holds: itself, and those written inline."""
    found, pending = {}, [Report]
    while pending:
        record = pending.pop()
        if record not in found:
            inline = [field.node_type for field in schema(record) if field.layout is Layout.INLINE]
            found[record] = [record, *inline]
            fields = [field for part in found[record] for field in schema(part)]
            pending += [field.node_type for field in fields if field.node_type not in (None, *inline)]
    return found


def comment_on(record, name):
    found = re.search(rf"^    {name}:.*  # (.+)$", inspect.getsource(record), re.MULTILINE)
    return found[1] if found else ""


def statements():
    """By the local name of each class and property: the predicates and objects that describe it."""
    said = defaultdict(set)
    for record, parts in record_classes().items():
        name = record.__name__
        said[name].add("a owl:Class")
        if not record.__doc__.startswith(f"{name}("):  # What dataclasses write for lack of a docstring.
            said[name].add(f"rdfs:comment {json.dumps(record.__doc__.splitlines()[0])}")
        for part in parts:
            for field in schema(part):
                if field.layout is not Layout.INLINE and field.predicate.startswith(VST):
                    describe_field(said, name, field, comment_on(part, field.name))
    return said


def describe_field(said, owner, field, comment):
    name, domain = field.short_name, f"schema:domainIncludes vst:{owner}"
    said[name] |= {"a rdf:Property", domain}
    if field.node_type:
        said[name].add(f"schema:rangeIncludes vst:{field.node_type.__name__}")
    if comment:
        said[name].add(f"rdfs:comment {json.dumps(f'{owner}: {comment}', ensure_ascii=False)}")
    if field.layout is Layout.MANY and not field.node_type:
        said[f"{name}Order"] |= {"a rdf:Property", domain}


if __name__ == "__main__":
    by_hand = SCHEMA.read_text("utf-8").partition(MARK)[0]
    entries = (
        f"vst:{name} " + " ;\n    ".join(sorted(facts)) for name, facts in sorted(statements().items())
    )
    SCHEMA.write_text(f"{by_hand}{MARK}\n" + "".join(f"{entry} .\n" for entry in entries), "utf-8")
