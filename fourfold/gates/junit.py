"""A run's checks and gates as JUnit XML, which CI servers display."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fourfold.records.result import Result

_NOT_XML = re.compile("[^\t\n\r\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_ELEMENTS = {"fail": "failure", "skip": "skipped"}


@dataclass(frozen=True)
class _Case:
    name: str
    outcome: str
    message: str


def junit_xml(result: Result) -> bytes:
    """One test case per check and per gate. A warning passes, with its message as output."""
    checks = [
        _Case(
            f"{c.code}: {', '.join(c.columns)}" if _repeated(c.code, result) else c.code,
            c.outcome,
            c.message,
        )
        for c in result.checks
    ]
    # Data can be refused before any check runs, and CI must not show that as green.
    if result.status == "data_refused" and all(case.outcome != "fail" for case in checks):
        checks.append(_Case("data", "fail", result.reason or ""))
    gates = [_Case(gate.rule, gate.outcome, gate.message) for gate in result.gates]
    root = Element("testsuites", _totals(checks + gates), name=_text(result.name))
    for kind, cases in (("checks", checks), ("gates", gates)):
        if cases:
            root.append(_suite(_text(f"{result.name}.{kind}"), cases, result))
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _repeated(code: str, result: Result) -> bool:
    return sum(check.code == code for check in result.checks) > 1


def _suite(name: str, cases: list[_Case], result: Result) -> Element:
    suite = Element("testsuite", _totals(cases), name=name, timestamp=result.started)
    SubElement(SubElement(suite, "properties"), "property", name="run_id", value=result.run_id)
    for case in cases:
        element = SubElement(suite, "testcase", classname=name, name=_text(case.name))
        message = _text(case.message)
        if tag := _ELEMENTS.get(case.outcome):
            SubElement(element, tag, message=message).text = message
        else:
            warning = "Warning: " if case.outcome == "warn" else ""
            SubElement(element, "system-out").text = warning + message
    return suite


def _totals(cases: list[_Case]) -> dict[str, str]:
    outcomes = [case.outcome for case in cases]
    return {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("fail")),
        "errors": "0",
        "skipped": str(outcomes.count("skip")),
    }


def _text(text: str) -> str:
    """XML has no way to write most control characters."""
    return _NOT_XML.sub("\ufffd", text)
