"""The report: one HTML file that works offline."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from memsift._version import __version__
from memsift.errors import MemsiftError
from memsift.reports.html import headlines
from memsift.reports.html.charts import STAGE_COLOURS, THRESHOLDS, charts
from memsift.reports.html.contents import gather
from memsift.store.checksums import seal_page
from memsift.store.manifest import written_whole
from memsift.store.run_files import REPORT
from memsift.store.snapshot import Snapshot


def write_report(
    store: Snapshot,
    *,
    output: Path | None = None,
    no_text: bool = False,
    evaluation: dict[str, Any] | None = None,
    pareto: list[dict[str, Any]] | None = None,
    lasting: dict[str, Any] | None = None,
) -> Path:
    """Write the report. Unless an `evaluation` is given, recall comes from the last run that had questions."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    evaluated = {"time": now, "commit_id": store.manifest.commit_id, "evaluation": evaluation, "pareto": pareto}
    contents = gather(store, text=not no_text, evaluated=evaluated | {"lasting": lasting})
    page = _templates().get_template("report.html")
    parts = page.generate(
        store=contents,
        no_text=no_text,
        now=now,
        version=__version__,
        cards=headlines.cards(contents),
        changes=headlines.changes(contents),
        alerts=headlines.alerts(contents),
        charts=charts(contents),
        thresholds=THRESHOLDS,
        stage_colours=STAGE_COLOURS,
        plotly=_plotly_script(),
    )
    output = output or store.root / REPORT
    with written_whole(output) as partial:
        with partial.open("w", encoding="utf-8") as file:
            file.writelines(parts)
        seal_page(partial)
    return output


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("memsift.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": headlines.counted,
        "number": "{:,}".format,
        "minute": lambda time: time[:16].replace("T", " "),
        "with_code": lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    }
    return templates


@cache
def _plotly_script() -> Markup:
    """The JavaScript that Plotly's package carries, found without importing the package."""
    package = find_spec("plotly")
    if not (package and package.origin):
        raise MemsiftError("The report needs the plotly package. Reinstall memsift with its dependencies.")
    return Markup((Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8"))
