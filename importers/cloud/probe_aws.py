"""Asks Terraform's AWS provider which fields force a replacement, by planning a change of one field at a time.

Usage: unshare -n python -m importers.cloud.probe_aws PROGRAM UPJET_CHECKOUT OUTPUT

It appends a line to OUTPUT for each resource, in the form that goschema prints, and skips those that are there.
"""

import json
import re
import sys
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path as FilePath
from typing import Any

import grpc

from importers.cloud.terraform_plugin import Attribute, Block, Path, Planned, Provider, running

_NOWHERE = "http://127.0.0.1:9"
_ENVIRONMENT = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": _NOWHERE, "GOGC": "400"}
_SETTINGS = {
    "region": "eu-west-1",
    "access_key": "false",
    "secret_key": "false",
    "max_retries": 1,
    "ec2_metadata_service_endpoint": _NOWHERE,
    "skip_credentials_validation": True,
    "skip_metadata_api_check": "true",
    "skip_region_validation": True,
    "skip_requesting_account_id": True,
}
_NOT_PROBED = {"id", "region", "tags", "tags_all", "timeouts"}
_MOST_LEAVES = 250
_MOST_ENUM_VALUES = 4
# By a field's name, the two values that it is given. The provider refuses to plan many that are malformed.
_TEXTS = {
    r"(^|_)arns?$|^role$": ("arn:aws:iam::111122223333:role/one", "arn:aws:iam::111122223333:role/two"),
    r"ipv6.*cidr|cidr.*ipv6": ("2001:db8:1::/56", "2001:db8:2::/56"),
    r"cidr": ("10.1.0.0/16", "10.2.0.0/16"),
    r"policy$|json|document$|definitions?$": ('{"Version":"2012-10-17","Id":"a"}', '{"Version":"2012-10-17","Id":"b"}'),
    r"version$": ("7.0", "7.1"),
    r"(^|_)ips?$|ip_address": ("10.1.0.1", "10.1.0.2"),
    r"": ("probeone", "probetwo"),
}


class ResourceProbe:
    def __init__(self, provider: Provider, name: str, schema: Block) -> None:
        self._provider, self._name, self._schema = provider, name, schema
        leaves = sorted(_leaves(schema), key=lambda leaf: len(leaf[0]))
        # With a schema as large as a web ACL's, each plan takes seconds.
        is_huge = len(leaves) > 2 * _MOST_LEAVES
        self._leaves = {path: each for path, each in leaves[:_MOST_LEAVES] if len(path) == 1 or not is_huge}
        self._enums: dict[Path, list[str]] = {}
        self._needed: dict[Path, Any] = {}
        self.failures = 0

    def facts(self) -> dict[str, Any]:
        self._learn_enums()
        self._learn_needed()
        return {".".join(path): facts for path in self._leaves if (facts := self._facts_of(path))}

    def _learn_enums(self) -> None:
        """A wrong value makes the provider list the right ones."""
        config = self._config({path: self._values(path)[0] for path in self._leaves})
        for path, text in self._provider.validate(self._name, config):
            listed = re.search(r"(?:one of:?|valid values are:?) \[(.*?)\]", text, re.IGNORECASE | re.DOTALL)
            named = re.search(r"expected ([\w.]+) to be", text)
            path = tuple(step for step in named[1].split(".") if not step.isdigit()) if named else path
            values = listed and [value for value in re.findall(r'"([^"]*)"', listed[1]) or listed[1].split() if value]
            for leaf in self._leaves if values else ():
                if leaf == path or (leaf[-len(path) :] == path and path not in self._leaves):
                    self._enums[leaf] = list(values or ())

    def _learn_needed(self) -> None:
        """An optional field may be needed even so, as a target group's port is. The refusal of a create names it."""
        for _ in range(4):
            words = re.findall(r"\w+", " ".join(self._created(self._config({})).errors))
            named = ((word,) for word in words if (word,) in self._leaves and (word,) not in self._needed)
            if (path := next(named, None)) is None:
                return
            self._needed[path] = self._values(path)[0]

    def _facts_of(self, path: Path) -> dict[str, Any] | None:
        attribute, values = self._leaves[path], self._values(path)
        if len(values) < 2 or not self._may_replace(path, values[0], values[1]):
            return None
        answers = [self._replaces(path, old, new) for old, new in permutations(values, 2)]
        if not any(answers):
            return None
        kind = attribute.type if isinstance(attribute.type, str) else attribute.type[0]
        facts = {"type": kind, "forceNew": all(answers), "conditional": not all(answers)}
        facts |= {"computed": attribute.computed, "required": attribute.required}
        other_case = values[0].swapcase() if kind == "string" else values[0]
        if other_case != values[0] and self._replaces(path, values[0], other_case) is False:
            facts["suppress"] = ["ignoreCase"]
        if not attribute.required:
            facts["default"] = _value_at(self._created(self._config({path: None})).state, path)
        return facts

    def _may_replace(self, path: Path, old: Any, new: Any) -> bool:
        """A quick first look, which spares the plan of a create."""
        prior = self._config({path: old}) | self._identity()
        planned = self._provider.plan(self._name, prior, *[self._config({path: new}) | self._identity()] * 2)
        self.failures += bool(planned.errors)
        return _names(planned.replaces, path)

    def _replaces(self, path: Path, old: Any, new: Any) -> bool | None:
        """None if the provider would not plan it."""
        before, after = (self._config({path: value}) for value in (old, new))
        prior = (self._created(before).state or before) | self._identity()
        computed = {name: prior[name] for name, each in self._schema.attributes.items() if each.computed}
        proposed = after | {name: value for name, value in computed.items() if after[name] is None}
        planned = self._provider.plan(self._name, prior, proposed, after)
        return None if planned.errors else _names(planned.replaces, path)

    def _created(self, config: Any) -> Planned:
        return self._provider.plan(self._name, None, config, config)

    def _identity(self) -> dict[str, str]:
        known = {"id": "probe", "region": str(_SETTINGS["region"])}
        return {name: value for name, value in known.items() if name in self._schema.attributes}

    def _values(self, path: Path, type_: Any = None) -> list[Any]:
        match type_ or self._leaves[path].type:
            case "bool":
                return [False, True]
            case "number":
                return [20, 40]
            case "string":
                texts = next(texts for pattern, texts in _TEXTS.items() if re.search(pattern, path[-1]))
                return list(self._enums.get(path, texts))[:_MOST_ENUM_VALUES]
            case ["list" | "set", item]:
                return [[value] for value in self._values(path, item)]
            case ["map", item]:
                return [{"key": value} for value in self._values(path, item)]
        return []

    def _config(self, given: dict[Path, Any]) -> Any:
        """The required fields, and these."""
        given = self._needed | given
        wanted = {path[:end] for path in given for end in range(len(path))}

        def build(block: Block, at: Path) -> Any:
            value = {}
            for name, each in block.attributes.items():
                usual = self._values((*at, name), each.type)[:1] if each.required else []
                value[name] = given.get((*at, name), next(iter(usual), None))
            for name, inner in block.blocks.items():
                items = [build(inner, (*at, name))] if inner.required or (*at, name) in wanted else []
                value[name] = next(iter(items), None) if inner.nesting == "single" else items
            return value

        return build(self._schema, ())


def _leaves(block: Block, at: Path = ()) -> Iterator[tuple[Path, Attribute]]:
    for name, each in block.attributes.items():
        simple = "object" not in json.dumps(each.type) and each.type != "dynamic"
        if simple and (each.required or each.optional) and (at or name not in _NOT_PROBED):
            yield (*at, name), each
    for name, inner in block.blocks.items():
        if name not in _NOT_PROBED and len(at) < 4:
            yield from _leaves(inner, (*at, name))


def _names(replaces: set[Path], path: Path) -> bool:
    """A path inside a set is reported as the set's."""
    return any(each and path[: len(each)] == each for each in replaces)


def _value_at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _probe(program: str, wanted: set[str]) -> Iterator[dict[str, Any]]:
    """A line for each resource. A few made-up values crash the provider, which is then started again."""
    resources = None
    while resources is None or resources:
        with running(program, _ENVIRONMENT) as provider:
            settings, served = provider.schemas(wanted)
            resources = sorted(served.items(), reverse=True) if resources is None else resources
            provider.configure(dict.fromkeys(settings.attributes) | {name: [] for name in settings.blocks} | _SETTINGS)
            while resources:
                name, schema = resources.pop()
                probe = ResourceProbe(provider, name, schema)
                try:
                    yield {"resource": name, "fields": probe.facts(), "failures": probe.failures}
                except grpc.RpcError:
                    yield {"resource": name, "fields": {}, "failures": "crash"}
                    break


def main(program: str, checkout: str, output: str) -> None:
    sources = FilePath(checkout).glob("apis/cluster/*/*/zz_*_terraformed.go")
    wanted = {name for file in sources for name in re.findall(r'return "(aws_\w+)"', file.read_text())}
    with open(output, "a+") as out:
        out.seek(0)
        for line in _probe(program, wanted - {json.loads(line)["resource"] for line in out}):
            print(json.dumps(line), file=out, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
