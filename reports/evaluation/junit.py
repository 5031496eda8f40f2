"""An evaluation's checks as JUnit XML, which most CI services show as tests."""

import re
from typing import Any
from xml.etree import ElementTree

from memsift.reports.evaluation.page import miss_rows

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(result: dict[str, Any]) -> str:
    """A test case for each check, and the metrics as properties. A failure lists the newly missed evidence."""
    checks = result["checks"]
    counts = {"tests": str(len(checks)), "failures": str(sum(not check["passed"] for check in checks)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="memsift eval")
    properties = ElementTree.SubElement(suite, "properties")
    figures = {f"{mode}:{name}": value for mode, its in result["metrics"].items() for name, value in its.items()}
    figures |= {f"lasting_{name}": value for name, value in result.get("lasting", {}).items()}
    for name, value in {"stored_share": result["stored_share"], **figures}.items():
        ElementTree.SubElement(properties, "property", name=name, value=str(value))
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="memsift.eval", name=check["name"])
        if check["passed"]:
            ElementTree.SubElement(case, "system-out").text = check["detail"]
        else:
            missed = miss_rows(result, newly=True) if "comparison" in result else []
            lines = [check["detail"], *(f"newly missed: {' | '.join(row)}" for row in missed)]
            ElementTree.SubElement(case, "failure", message=check["detail"]).text = "\n".join(lines)
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode()) + "\n"
