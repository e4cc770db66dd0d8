"""A plan as one HTML file that needs nothing else."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template

from fieldlock.plan.result import Plan
from fieldlock.report.html.content import content_of

# They are joined into one script, in this order, so each sees the names of the others.
_SCRIPTS = ("elements.js", "selection.js", "diff.js", "cards.js", "reach.js", "overview.js", "tree.js", "main.js")


def plan_as_html(plan: Plan) -> str:
    content = content_of(plan)
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    page = Template(_asset("page.html")).substitute(
        {key: html.escape(content[key]) for key in ("status", "meaning", "summary")},
        style=style,
        style_hash=_hash_of(style),
        script=script,
        script_hash=_hash_of(script),
        # Without a `<`, no text can end the element that holds it.
        content=json.dumps(content, separators=(",", ":")).replace("<", "\\u003c"),
    )
    # ASCII survives whichever encoding a shell redirects it in.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="ascii")


def _hash_of(source: str) -> str:
    """How a Content-Security-Policy names the one style or script that it allows."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
