"""The Action's last step: keeps one pull-request comment up to date with the report.

It never fails the job, whose result is the plan's. Its settings are the environment that action.yml gives it.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

FIRST_LINE = "<!-- fieldlock plan -->"
NO_REPORT = f"{FIRST_LINE}\n### fieldlock: error\n\nNo plan could be made, so nothing was checked. The log says why.\n"
NO_CHANGES = re.compile(r".*\n<!-- status: passed -->\n### .*\n\n.*\bNo changes\b.*\n")
PAGE_SIZE = 100
LONGEST_LABEL = 80


def call(method: str, path: str, text: str | None = None) -> Any:
    body = None if text is None else json.dumps({"body": text}).encode()
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(os.environ["GITHUB_API_URL"] + path, body, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def own_comments(issue: str) -> Iterator[dict[str, Any]]:
    """Anyone can paste our marker, and could later rewrite a report that we had put in their comment."""
    try:
        login = call("GET", "/user")["login"]
    except HTTPError as error:
        if error.code != HTTPStatus.FORBIDDEN:
            raise
        login = None  # The token of a workflow or an app belongs to no user.
    for page in count(1):
        comments = call("GET", f"{issue}/comments?per_page={PAGE_SIZE}&page={page}")
        for comment in comments:
            author = comment["user"] or {}
            if author.get("login") == login if login else author.get("type") == "Bot":
                yield comment
        if len(comments) < PAGE_SIZE:
            return


def label() -> str:
    """What tells this job from others of the same workflow."""
    matrix = json.loads(os.environ["MATRIX"] or "null")
    values = [each if isinstance(each, str) else json.dumps(each, sort_keys=True) for each in (matrix or {}).values()]
    return os.environ["NAME"] or ", ".join(values)


def marker() -> str:
    """The same on every push, and different for each job of a matrix and each use of the Action within a job."""
    place = [os.environ["GITHUB_WORKFLOW"], os.environ["GITHUB_JOB"], label()]
    digest = hashlib.sha256(json.dumps(place).encode()).hexdigest()[:16]
    uses = Path(os.environ["RUNNER_TEMP"], f"fieldlock-uses-{digest}")
    with uses.open("a") as file:
        file.write(".")
    return f"<!-- job: {digest}-{uses.stat().st_size} -->"


def footer() -> str:
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    name = " ".join(label().replace("`", "'").split()).encode()[:LONGEST_LABEL].decode(errors="ignore")
    page = os.environ["PAGE_URL"]
    parts = (name and f"`{name}`", os.environ["COMMIT"][:12], page and f"[full report]({page})", f"[log]({run})")
    return " · ".join(filter(None, parts))


def main() -> None:
    file, last_line = Path(os.environ["REPORT"]), marker()
    report = file.read_text(encoding="utf-8") or NO_REPORT
    text = f"{report}\n{footer()}\n{last_line}"
    # A workflow may post this file itself over the comment, which must still be found on the next push.
    file.write_text(text, encoding="utf-8")
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    issue = f"{issues}/{os.environ['NUMBER']}"
    try:
        earlier = next((each for each in own_comments(issue) if each["body"].rstrip().endswith(last_line)), None)
        if earlier:
            call("PATCH", f"{issues}/comments/{earlier['id']}", text)
        elif not NO_CHANGES.fullmatch(report):
            call("POST", f"{issue}/comments", text)
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code == HTTPStatus.FORBIDDEN:
            print(
                "::notice::The report is in the job summary, and not in a comment. A comment needs the permission "
                "`pull-requests: write`, which a pull request from a fork does not get."
            )
        else:
            cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else type(error).__name__
            print(f"::warning::The comment could not be brought up to date ({cause}). See the job summary.")


if __name__ == "__main__":
    main()
