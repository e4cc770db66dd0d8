"""One pair of objects with all that judges it, so that it can be judged for any way of applying it."""

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.engine.judge import filtered, judge_manifests
from fieldlock.engine.preconditions import Preconditions
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Merge, Simulation, server_side_apply, simulate
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.findings import Verdict
from fieldlock.model.objects import Manifest
from fieldlock.model.rules import Change, Context, KindRules
from fieldlock.model.unknown import drop_unknown_findings, mask_unknown
from fieldlock.model.values import JsonObject
from fieldlock.plan.pairing import Pair


class Trial(Struct, frozen=True):
    pair: Pair
    rules: KindRules | None
    context: Context
    rulebook: Rulebook
    has_preconditions: bool = False
    """Also check metadata that was pasted from a cluster into the new manifest, such as its `resourceVersion`."""

    def verdict(self, merge: Merge = server_side_apply) -> Verdict:
        pair, rules = self.pair, self.rules
        manifest = pair.new or pair.old
        assert manifest is not None
        unknown = (pair.old or manifest).unknown | manifest.unknown
        if rules and unknown:
            rules = filtered(rules, lambda findings: drop_unknown_findings(findings, unknown))
        try:
            old, new = self._sides()
            pasted = (Preconditions(old, new, merge is server_side_apply),) if new and self.has_preconditions else ()
            verdict = judge_manifests(old, new, rules, self.context, merge, pasted)
        except FieldlockError:
            raise
        except Exception as error:
            cause = f"{pair.id} could not be judged ({type(error).__name__}); this is a bug in fieldlock"
            raise InputError(cause, manifest.origin.locate(())) from error
        return _located(verdict, manifest)

    def objects(self, merge: Merge = server_side_apply) -> Simulation:
        return simulate(*self._sides(), self.rules or KindRules(), merge)

    def contents_lost(self) -> str | None:
        """What is destroyed if the update is stored, by the embedded objects that it drops."""
        if not (self.rules and self.rules.contents):
            return None
        stored, updated, _ = self.objects()
        return self.rules.contents.effect(Change(stored, updated, self.context)).loses

    def _sides(self) -> tuple[JsonObject | None, JsonObject | None]:
        pair = self.pair
        if not (pair.old and pair.new):
            return pair.placed(pair.old) if pair.old else None, pair.placed(pair.new) if pair.new else None
        old = pair.placed(pair.old)
        new = old if pair.new.value is pair.old.value else pair.placed(pair.new)
        return mask_unknown(old, new, pair.old.unknown, pair.new.unknown)


def _located(verdict: Verdict, manifest: Manifest) -> Verdict:
    if not verdict.findings:
        return verdict
    findings = (replace(f, location=f.location or manifest.origin.locate(f.path)) for f in verdict.findings)
    return replace(verdict, findings=tuple(findings))
