"""The build of a set. Its templates need no program, so they are filled in before it is run."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from fieldlock.gitops.builds import Build, BuildOutput, References, Scope
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.generators.specs import failing, fingerprint
from fieldlock.gotemplate.errors import TemplateError
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import Manifest, Origin, id_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json


class TemplateOrigin(Struct, frozen=True):
    """Points into the template that an object came from."""

    origin: Origin
    template: FieldPath

    def locate(self, path: FieldPath) -> Location:
        return self.origin.locate((*self.template, *path))


@contextmanager
def faults_at(owner: Manifest, *path: str | int) -> Iterator[None]:
    """Gives a line to the errors that have none."""
    try:
        yield
    except TemplateError as error:
        raise InputError(f"its template fails: {error}", owner.origin.locate(path)) from None
    except InputError as error:
        has_file = error.location is not None and error.location.file
        raise InputError(error.cause, error.location if has_file else owner.origin.locate(path)) from None


def expanded(category: str, owner: Manifest, output: BuildOutput) -> Build:
    key = fingerprint([(each.value, each.sync) for each in output.manifests], output.caveat)
    return _build(category, owner, key, output)


def existing_paths(references: References, scope: Scope) -> list[str]:
    """Those that a set names outright. If one goes, that reaches whatever the set would have made."""
    return [path for path in references.paths if scope.repository.tree.find("", path.lstrip("/"), EntryType.FOLDER)]


def not_expanded(
    category: str, owner: Manifest, error: FieldlockError, placeholders: Placeholders, read: Json
) -> Build:
    """It has changed if its spec has, or what it `read` before it failed."""
    if isinstance(error, InputError):
        error = InputError(placeholders.shown(error.cause), error.location)
    else:
        error = UnavailableError(placeholders.shown(str(error)))
    return _build(category, owner, fingerprint(owner.value.get("spec"), read), error)


def _build(category: str, owner: Manifest, key: bytes, result: BuildOutput | FieldlockError) -> Build:
    run = failing(result) if isinstance(result, FieldlockError) else lambda attempt: result
    subject = str(id_of(owner.value))
    return Build(category=category, subject=subject, key=key, run=run, defined_by=(owner,), always_runs=True)
