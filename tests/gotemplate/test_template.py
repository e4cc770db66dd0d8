import inspect
import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from fieldlock.gitops.generators.sets.dialects import ARGOCD, FLUX_OPERATOR
from fieldlock.gotemplate.dialect import TextMap
from fieldlock.gotemplate.errors import TemplateError, UnknownOutputError
from fieldlock.gotemplate.functions import functions
from fieldlock.gotemplate.template import parse, render
from tests.flux.toolchain import GoUnavailable, build_go

VALUES = {
    "text": "Hello wörld-1.2",
    "empty": "",
    "three": 3,
    "million": 1_000_000,
    "half": 0.5,
    "yes": True,
    "list": ["a", "b"],
    "map": {"b": 1, "a": "x"},
    "version": "v1.30.2",
}
WRITTEN = [
    "{{ .million }} {{ .three }} {{ .half }} {{ .list }} {{ .map }} {{ .missing }} {{ .map.missing.deeper }}",
    "{{ eq .three 3 }}",
    '{{ eq .three 3.0 }} {{ eq .missing "a" }} {{ ne .missing "a" }} {{ eq .text "a" .text }}',
    "{{ .missing | toJson }} {{ .missing | quote }} {{ .missing | default 4 }} {{ print .missing }}",
    "{{ .missing | lower }}",
    "{{ .text.upper }}",
    "{{ .list.append }}",
    "{{ range $key, $value := .map }}{{ $key }}={{ $value }};{{ end }}{{ range .missing }}{{ else }}none{{ end }}",
    "{{- if and .yes (not .missing) -}} a {{- else if .empty }}b{{ end }}{{ with .map }}{{ .a }}{{ $.half }}{{ end }}",
    '{{ define "name" }}<{{ . }}>{{ end }}{{ template "name" .text }}',
    '{{ (semver .version).Minor }} {{ semverCompare ">= 1.27-0" .version }} {{ (semver .version).Original }}',
    '{{ printf "%s-%d-%v-%q-%05.1f" .text (int .three) .million .empty .half }}',
    '{{ index .map "missing" | toJson }} {{ index .list 1 }} {{ hasKey .missing "a" }} {{ dig "a" "b" .map }}',
    '{{ $_ := set .map "c" 1 }}{{ keys .map | sortAlpha | join "," }} {{ merge (dict "a" 1) .map | toJson }}',
    '{{ regexReplaceAll "(\\\\d+)\\\\.(\\\\d+).*" .version "${2}_$1" }} {{ .text | trunc 7 | b64enc | sha256sum }}',
    "{{ toYaml .map }}",
    '{{ env "HOME" }}',
    '{{ getHostByName "localhost" }}',
    "{{ if .yes }}",
]
# With arguments that make no sense, gotpl answers otherwise than Go does for these. Go's order of keys is random.
NOT_GENERATED = {
    "deepCopy",
    "mustDeepCopy",
    "html",
    "index",
    "js",
    "keys",
    "printf",
    "round",
    "set",
    "urlquery",
    "values",
}


@pytest.fixture(scope="module")
def go_render(tmp_path_factory):
    try:
        program = build_go(Path(__file__).parent, tmp_path_factory.mktemp("go") / "render")
    except GoUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"Go's own template engine is needed: {error}")

    def run(templates, values=VALUES, dialect="", option="default"):
        request = json.dumps({"data": values, "templates": templates, "dialect": dialect, "option": option})
        outputs = subprocess.run([program], input=request, capture_output=True, text=True, check=True).stdout
        return dict(zip(templates, json.loads(outputs), strict=True))

    return run


def outputs_of(templates, values=VALUES, **options):
    """None where the template fails. One whose output cannot be known is left out."""
    outputs = {}
    for text in templates:
        try:
            outputs[text] = render(text, values, **options)
        except TemplateError:
            outputs[text] = None
        except UnknownOutputError:
            pass
    return outputs


def test_written_templates_give_what_go_gives(go_render):
    assert outputs_of(WRITTEN) == go_render(WRITTEN)


@pytest.mark.parametrize("option", ["default", "zero", "error"])
def test_argo_cds_templates_give_what_go_gives(go_render, option):
    templates = [
        "[{{ .labels.missing }}]",
        "[{{ .missing }}]",
        '[{{ index .labels "missing" }}] [{{ index . "labels" "env" }}] [{{ index .map "missing" }}] {{ .labels }}',
        '{{ index .labels "missing" | default "none" }} {{ range $key, $_ := .labels }}{{ $key }}{{ end }}',
        "{{ toYaml . }}|{{ toYaml .text }}|{{ toYaml .million }}|{{ toYaml list }}",
        '{{ (fromYaml "a: [1, yes]").a }} {{ fromYamlArray "- {b: c}" | toJson }} {{ fromYaml "" }}',
        '{{ fromYaml "- a" }}',
        '{{ fromYamlArray "a: [" }}',
        "{{ if false }}{{ now | date .text }}{{ uuidv4 }}{{ end }}{{ .text | kebabcase }}",
        *(
            f'{{{{ slugify {most} {smart} "a.long--name-of-it" }}}}'
            for most in range(1, 20)
            for smart in ("true", "false")
        ),
    ]
    values = {**VALUES, "labels": TextMap(env="prod")}
    ours = outputs_of(templates, values, dialect=ARGOCD, strict=option == "error", zero=option == "zero")
    assert ours == go_render(templates, dialect="argocd", option=option)


def test_the_flux_operators_templates_give_what_go_gives(go_render):
    texts = [
        "",
        "1",
        "1e3",
        "yes",
        "~",
        "0x1F",
        "1:20",
        "2024-01-31",
        "a: b",
        "a #b",
        " a",
        "*a",
        "it's",
        "a\nb\n",
        "a\nb",
    ]
    texts += ["<< inputs.a | int >>", '<< get inputs "a" | default "b: c" >>', "word " * 30 + "end", "é", "- a", "${A}"]
    values = {**VALUES, "texts": texts, "keys": dict.fromkeys(["a10", "a9", "B", "a", "a-b", "_", "1"], None)}
    templates = [
        "<< inputs.text >> {{ .text }} <<- inputs.million ->> << inputs.three | int >> << inputs.map.a | quote >>",
        "<< inputs.missing >>",
        'inputs.a << "inputs.a >>" >><</* " */>> << print `inputs.a` inputs.text (inputs.map).a >> inputs.a',
        '<< get inputs "missing" | default "none" >><< range $item := inputs.list >> << $item >><< end >>',
        "<< inputs.text | kebabcase >>",
        "<< inputs | toYaml >>",
        "<< inputs.map | toYaml | nindent 4 >>|<< toYaml inputs.text >>|",
        '<< slugify inputs.text >> << slugify "R&D_@ it\'s/" >> << repeat 20 "four " | slugify >>',
    ]
    ours = outputs_of(templates, values, dialect=FLUX_OPERATOR, strict=True)
    assert ours == go_render(templates, values, "flux-operator", "error")


def test_argo_cds_templates_read_neither_the_host_nor_the_clock():
    assert outputs_of(['{{ env "HOME" }}', "{{ now }}"], dialect=ARGOCD) == {'{{ env "HOME" }}': None}


def test_generated_calls_give_what_go_gives(go_render):
    draw = random.Random(1)
    operands = [*(f".{key}" for key in VALUES if key != "million"), ".missing", "2", '"a"']
    templates = []
    for name in sorted(functions().keys() - NOT_GENERATED):
        parameters = inspect.signature(functions()[name]).parameters.values()
        count = sum(each.kind is not each.KEYWORD_ONLY for each in parameters)
        for _ in range(8):
            *first, last = draw.choices(operands, k=count) or [None]
            call = " ".join([name, *first])
            templates.append(f"{{{{ {last} | {call} }}}}" if last else f"{{{{ {call} }}}}")
    ours = outputs_of(templates)
    assert sum(output is not None for output in ours.values()) > 400
    assert ours == go_render(list(ours))


@pytest.mark.parametrize(
    "text",
    [
        "{{ randInt 1 9 }}",
        '{{ genPrivateKey "rsa" }}',
        '{{ repeat 2000000000 "long" }}',
        "{{ until 2000000000 }}",
        "{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}",
        '{{ $text := "a" }}{{ range until 99 }}{{ $text = print $text $text }}{{ end }}',
        "{{ $list := list 1 }}{{ range until 99 }}{{ $list = list $list $list }}{{ end }}{{ $list }}",
        '{{ printf "%999999999d" 1 }}',
        '{{ printf "%*d" 999999999 1 }}',
        "{{ uniq (until 99999) }}",
        '{{ $text := repeat 999999 "a" }}{{ range 99999 }}{{ if sha256sum $text }}{{ end }}{{ end }}',
        pytest.param(
            "".join(f'{{{{define "{n}"}}}}' + f'{{{{template "{n + 1}"}}}}' * 2 + "{{end}}" for n in range(40))
            + '{{define "40"}}{{end}}{{template "0"}}',
            id="templates that each call the next twice",
        ),
        '{{ define "again" }}{{ template "again" }}{{ end }}{{ template "again" }}',
    ],
)
def test_chance_and_limits_give_no_output_and_no_verdict(text):
    with pytest.raises(UnknownOutputError):
        render(text, VALUES)


def test_a_random_function_parses_and_matters_only_when_called():
    assert parse("{{ randInt 1 9 }}")
    assert render("{{ if .missing }}{{ randInt 1 9 }}{{ end }}done", VALUES) == "done"


def test_the_values_are_not_changed():
    assert render('{{ $_ := unset .map "a" }}{{ .map }}', VALUES) == "map[b:1]"
    assert VALUES["map"] == {"b": 1, "a": "x"}


@pytest.mark.parametrize("text", ["{{ .missing }}", "{{ .text | lower }}", "{{ .text.upper }}"])
def test_strict_and_without_sprig(text):
    assert render("{{ len .list }}", VALUES, sprig=False, strict=True) == "2"
    with pytest.raises(TemplateError):
        render(text, VALUES, sprig=False, strict=True)
