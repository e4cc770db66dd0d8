"""Judges a made-up kind under a policy that is written in the test."""

import textwrap

from fieldlock.documents.read import read_documents
from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.paths import format_path
from fieldlock.model.rules import Context
from fieldlock.packs.load import with_packs
from fieldlock.policy.load import load_policies
from tests.objects import make

HEAD = "apiVersion: fieldlock.dev/v1alpha1\nkind: Policy\nmetadata: {name: widget}\nspec:\n"
MATCH = "match: {group: example.com, kind: Widget}\n"
FIRST_BODY_LINE = 6


def policies(body, match=MATCH):
    text = HEAD + textwrap.indent(match + textwrap.dedent(body).lstrip("\n"), "  ")
    return with_packs(load_policies(read_documents(text.encode(), "policy.yaml")))


def widget(**spec):
    return make("example.com/v1", "Widget", **spec)


def verdict(body, old, new, **context):
    policy_set = policies(body) if isinstance(body, str) else body
    return judge_manifests(old, new, Rulebook(policy_set).rules_of(new or old), Context(**context))


def error_paths(judged):
    return [format_path(finding.path) for finding in judged.errors]


def warning_paths(judged):
    return [format_path(finding.path) for finding in judged.warnings]
