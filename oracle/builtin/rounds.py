"""Puts each seed into the cluster in a varied form, and has both judges look at edits to it."""

from collections.abc import Collection, Iterator
from random import Random

from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.objects import name_of
from fieldlock.model.values import JsonObject
from oracle.builtin.edits import Edit, Editor
from oracle.builtin.judges import Judges, Outcome
from oracle.builtin.seeds import NAMESPACE, numbered, seeds_for, surroundings
from oracle.builtin.stand_in import has_kind
from oracle.builtin.values import Values

EDITS_A_ROUND = 12
_VARIATIONS = {"set": 6, "change": 2, "unset": 1, "respell": 1}


class Rounds:
    def __init__(self, judges: Judges, seed: int, kinds: Collection[str] = ()) -> None:
        self._judges = judges
        self._random = Random(seed)
        seeds = seeds_for(judges.minor)
        self._editor = Editor(self._random, Values(self._random, seeds))
        self._seeds = [(obj, root) for obj, root in seeds if has_kind(obj) and (not kinds or obj["kind"] in kinds)]
        self._surroundings = surroundings()

    def outcomes(self, edits_a_round: int = EDITS_A_ROUND) -> Iterator[Outcome]:
        """Without end, and taking every seed in turn."""
        for obj in self._surroundings:
            self._judges.client.apply(obj, force=True)
        self._judges.await_default_class(name_of(self._surroundings[-1]), NAMESPACE)
        number = 0
        while self._seeds:
            for seed, root in self._random.sample(self._seeds, len(self._seeds)):
                number += 1
                yield from self._round(self._varied(numbered(seed, number), root), root, edits_a_round)

    def _varied(self, obj: JsonObject, root: FieldSchema) -> JsonObject:
        """The seed after a few edits that the server accepts, so that OLD too has fields that no seed has."""
        for _ in range(self._random.choice((0, 2, 4, 8))):
            candidate = self._editor.edit(obj, root, {}, _VARIATIONS).result
            if self._judges.accepts(candidate):
                obj = candidate
        return obj

    def _round(self, manifest: JsonObject, root: FieldSchema, edits: int) -> Iterator[Outcome]:
        status, healthy = self._status_for(manifest)
        with self._judges.running(manifest, status) as stored:
            # OLD is now and then an export, and otherwise a manifest, which often leaves a healthy status unsaid.
            chance = self._random.random()
            unsaid = not status or (healthy and chance < 0.6)
            old = stored if chance < 0.15 else manifest if unsaid else {**manifest, "status": status}
            for _ in range(edits):
                edit = self._editor.edit(manifest, root, stored)
                if self._random.random() < 0.15:
                    second = self._editor.edit(edit.result, root, stored)
                    edit = Edit(second.result, f"{edit.summary}; {second.summary}")
                yield self._judges.compare(edit.summary, old, edit.result, stored, self._surroundings)

    def _status_for(self, manifest: JsonObject) -> tuple[JsonObject, bool]:
        """What a controller might have written, and whether that is what a plan assumes."""
        kind, spec, unusual = manifest["kind"], manifest.get("spec"), self._random.random() < 0.3
        if kind == "PersistentVolumeClaim":
            if unusual:
                return {"phase": "Pending"}, False
            status = {"phase": "Bound", "capacity": {"storage": str(spec["resources"]["requests"]["storage"])}}
            if spec.get("volumeAttributesClassName"):
                status["currentVolumeAttributesClassName"] = spec["volumeAttributesClassName"]
            return status, True
        if kind == "Job" and unusual:
            return {"startTime": "2026-01-01T00:00:00Z"}, not spec.get("suspend")
        if kind == "CustomResourceDefinition" and unusual:
            return {"storedVersions": [version["name"] for version in spec["versions"]]}, False
        return {}, True
