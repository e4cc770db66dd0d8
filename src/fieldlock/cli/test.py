"""`fieldlock test`."""

import sys
from collections import Counter
from collections.abc import Iterator

import click

from fieldlock.authoring.suite import SuiteResult, run_suite
from fieldlock.cli.policies import crds_option
from fieldlock.engine.refusal import explain
from fieldlock.inputs.files import read_crds
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.phrases import counted
from fieldlock.report.terminal import Painter, wants_colour


@click.command("test", short_help="Run a policy's own cases.")
@click.argument("paths", nargs=-1, metavar="PATH...")
@crds_option("CRDs to check the policies' paths against, besides those in PATH")
def command(paths: tuple[str, ...], crd_paths: tuple[str, ...]) -> None:
    """Run the PolicyTest cases in PATH against the policies there, and list the rules that no case exercises.

    It also reports paths that a built-in kind, or a kind whose CRD is given, does not have. With --crds alone, it
    checks the packs that way. The exit status is 1 if a case fails or a path is missing.

    \b
    Example:
      fieldlock test policies/ --crds crds/
    """
    if not paths and not crd_paths:
        raise click.UsageError("give the files or folders that hold the policies and their tests")
    result = run_suite(paths, read_crds(crd_paths), DEFAULT_KUBERNETES_VERSION)
    for line in _lines(result, Painter(wants_colour(sys.stdout))):
        print(line)
    raise SystemExit(0 if result.passed else 1)


def _lines(result: SuiteResult, paint: Painter) -> Iterator[str]:
    for case in result.cases:
        if not case.failures:
            yield f"{paint('ok  ', 'green')}  {paint(case.name)}"
            continue
        yield f"{paint('FAIL', 'red', 'bold')}  {paint(case.name)} {paint(f'({case.location})', 'dim')}"
        yield from (f"        {paint(failure, 'red')}" for failure in case.failures)
        yield from (f"        {paint(f'{f.severity}: {explain(f)}', 'dim')}" for f in case.verdict.findings)
    for location, message in result.missing:
        yield f"{paint('FAIL', 'red', 'bold')}  {paint(f'{location}: {message}')}"
    for location, rule in result.unexercised:
        yield f"{paint('note', 'yellow')}  {paint(f'{location}: no case exercises {rule}')}"
    if result.without_crd:
        kinds = ", ".join(map(str, result.without_crd))
        yield f"{paint('note', 'yellow')}  {paint(f'paths were not checked, for want of a CRD: {kinds}')}"
    failed = sum(bool(case.failures) for case in result.cases)
    summary = f"{counted(len(result.cases), 'case')}: {len(result.cases) - failed} passed, {failed} failed."
    if result.unexercised:
        summary += f" {counted(len(result.unexercised), 'rule')} not exercised."
    if result.compared:
        sources = Counter("built-in kind" if is_builtin(kind) else "CRD" for kind in result.compared)
        schemas = " and ".join(counted(number, noun) for noun, number in sorted(sources.items()))
        summary += f" {counted(len(result.missing), 'path')} missing from {schemas}."
    yield paint(summary, "bold")
