import codecs
import json
import subprocess

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents import read
from fieldlock.documents.read import read_documents
from fieldlock.model.errors import InputError

SCALARS = [
    word
    for line in (
        "y Y n yes No ON off yEs true TRUE tRUE ~ null Null nULL 0 -0 +1 0644 0o644 0O17 08 09.5 0x1F 0X1f -0x1f",
        "0b101 -0b11 1_000 1__0 _1 0_8 0x_1 1e3 1E3 1e-3 1.0 1. .5 +.5 -.5e1 .5_5 ._5 . 1.5.2 1e 1e400 1e21 1e20",
        "1.2345678901234568e18 1:30 190:20:30 = 2001-12-14 2001-12-14T21:59:43Z 9223372036854775807",
        "-9223372036854775808 -9223372036854775809 123456789012345678901234567890 0xFFFFFFFFFFFFFFFFFF inf nan",
        ".infinity 1Gi 100m << 0x 0b2 + 1e+3 00 -010",
    )
    for word in line.split()
]
STRUCTURES = [
    *(f"v: {text}" for text in ("!!str 1", '!!int "3"', "!!float 3", "!!bool yes", "!own 1", "!!binary aGk=", "! 12")),
    *(f"{key}: 1" for key in ("on", "No", "1", "0x10", "1.5", "1.0", "1e3", "1e6", "0.00001", "3.14159265358", ".inf")),
    "a: 1\na: 2",
    "a: &x 1\nb: *x\nc: &x 2\nd: *x",
    "a: &x {k: 1, l: 1}\nb: {k: 2, <<: *x, l: 2}",
    "a: &x {k: 1}\nb: &y {k: 2, l: 2}\nc: {<<: [*x, *y]}",
    "a: {<<: {k: 1}, <<: {k: 2}}",
    '"<<": {k: 1}',
    "&k a: 1\nb: *k",
    "a: >\n  x\n  y\n\n  z\nb: |+\n  x\n\nc: 1",
    'a: "\\u00e9\\x41\\t\\U0001F600"',
    "a: [http://x, b: c, {d}]",
    "a: x\n  y",
]
OBJECT = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: é\ndata:\n  a: |\n    x\n"
VALUE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "é"}, "data": {"a": "x\n"}}


def values(text):
    return [document.value for document in read_documents(text.encode() if isinstance(text, str) else text, "f")]


def as_kubectl_reads(text):
    command = [tool_path("kubectl"), "label", "--local", "--filename=-", "--output=json", "seen=yes"]
    return values(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)


def test_reads_yaml_as_kubectl_does():
    bodies = [*(f"v: {scalar}" for scalar in SCALARS), *STRUCTURES]
    header = "---\napiVersion: example.com/v1\nkind: Case\nmetadata:\n  name: x\nspec:\n  "
    text = "".join(header + body.replace("\n", "\n  ") + "\n" for body in bodies)
    ours, theirs = (
        [json.dumps(each["spec"], sort_keys=True) for each in side] for side in (values(text), as_kubectl_reads(text))
    )
    assert [case for case in zip(bodies, ours, theirs, strict=True) if json.loads(case[1]) != json.loads(case[2])] == []
    assert ours[:40] == theirs[:40]


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + OBJECT.encode(),
        OBJECT.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + OBJECT.encode("utf-16-be"),
        OBJECT.encode("utf-16-le"),
        OBJECT.encode("utf-16-be"),
        OBJECT.encode("utf-32"),
        codecs.BOM_UTF32_BE + OBJECT.encode("utf-32-be"),
        OBJECT.replace("\n", "\r").encode(),
        f"# only a comment\n---\n\n--- # next\n{OBJECT}---\n---\nnull\n---".encode(),
        f"%YAML 1.1\n---\n{OBJECT}...\n".encode(),
        f"--- !!map\n{OBJECT}".encode(),
        json.dumps(VALUE, indent="\t").encode(),
        f"---\n{json.dumps(VALUE)}\n".encode(),
        '{apiVersion: v1, kind: ConfigMap, metadata: {name: é}, data: {a: "x\\n"}}'.encode(),
    ],
)
def test_every_spelling_gives_the_same_value(data):
    assert values(data) == [VALUE]


def test_joined_files_may_each_have_a_byte_order_mark():
    assert values(f"\ufeff{OBJECT}\ufeff---\n{OBJECT}") == [VALUE, VALUE]


@pytest.mark.parametrize("separator", ["", "\n", "\n---\n"])
def test_concatenated_json(separator):
    assert values(f'{{"a": 1}}{separator}{{"a": 2}}') == [{"a": 1}, {"a": 2}]


def test_json_that_python_alone_would_mishandle():
    (value,) = values('{"half": "\\ud800", "pair": "\\ud83d\\ude00", "big": 9223372036854775808}')
    assert value == {"half": "\ufffd", "pair": "\U0001f600", "big": 2.0**63}
    assert type(value["big"]) is float


@pytest.mark.parametrize(
    ("text", "path", "line"),
    [
        ("# c\n---\na: 1\n---\n\nb:\n  c:\n    - x\n    - d: 1\n", ("b", "c", 1, "d"), 9),
        ("a: 1\n---\nb:\n\n  c: 1\n", ("b",), 3),
        ("a: 1\n---\nb:\n\n  c: 1\n", ("b", "missing", 3), 3),
        ("a: &x\n  k: 1\nb:\n  <<: [*x]\n", ("b", "k"), 2),
        ("a: &x\n  k: 1\nb: *x\n", ("b",), 3),
        ("a: 1\non: 2\n", ("true",), 2),
        ('{"a": 1}\n{\n\t"b": [\n\t\t"]",\n\t\t{"c\\"":\n2}]}', ("b", 1, 'c"'), 5),
    ],
)
def test_locates_the_key_or_its_nearest_ancestor(text, path, line):
    assert read_documents(text.encode(), "f")[-1].locate(path) == ("f", line)


def test_equal_text_shares_one_value_and_keeps_its_own_lines():
    parsed = {}
    (old,) = read_documents(OBJECT.encode(), "old", parsed)
    _, new, _ = read_documents(f"a: 1\n---\n{OBJECT}---\nb: 1".encode(), "new", parsed)
    assert old.value is new.value
    assert (old.locate(("kind",)), new.locate(("kind",))) == (("old", 2), ("new", 4))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 7))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\n---\nb: hunter2: c\n", 3, "not valid YAML"),
        ("a:\n\tb: hunter2\n", 2, "a tab cannot indent"),
        ('a: "hunter2\nb: 1\nc: 2\n', 1, "quoted scalar"),
        ("a: *hunter2\n", 1, "names no anchor"),
        ("a: &x [*x]\n", 1, "inside its own anchor"),
        ("a: !!int hunter2\n", 1, "does not fit its tag"),
        ("a:\n  <<: hunter2\n", 2, "needs a map"),
        ("a: 1\n~: hunter2\n", 2, "cannot be null"),
        ("é: 1\nb: hunter2\x1b\n", 2, "U+001B"),
        ('a: "\\ud800"\n', 1, "not valid YAML"),
        ("a: 1\nb: .inf\n", 2, "infinity"),
        ('{"a":\n NaN}', 2, "infinity"),
        ('{"a": 1' + "0" * 5000 + "}", 1, "infinity"),
        ('{"a": "hunter2"\n "b": 1}', 2, "not valid JSON"),
        (b"a: 1\nb: hunter2\xe9\n", 2, "not valid UTF-8"),
        (codecs.BOM_UTF8 + b"a: 1\n\xe9: hunter2\n", 2, "not valid UTF-8;"),
        (codecs.BOM_UTF16_BE + "a: 1\nb: hunter2".encode("utf-16-be") + b"\xdc\0", 2, "not valid UTF-16;"),
        ("a: 1\nname: {{ .Release.Name }}\n", 2, "not rendered"),
        ("{{- if .Values.on }}\na: 1\n{{- end }}\n", 1, "not rendered"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n", 2, "merge conflict"),
        ("```yaml\na: 1\n```\n", 1, "code fence"),
        ("a: 1\nb:\u00a0hunter2\nc: 1\n", 2, "no-break space"),
        ('{\n  // note\n  "a": 1\n}', 2, "not valid JSON"),
        ("a: " + "[" * 100_000, 1, "nested deeper"),
        ("[" * 100_000, 1, "nested deeper"),
        ("[" * 101 + "]" * 101, 1, "nested deeper"),
        ("".join(f"{' ' * n}a:\n" for n in range(120)), 101, "nested deeper"),
        (f"a: &x {'[' * 60}{']' * 60}\nb: {'[' * 60}*x{']' * 60}", 2, "nested deeper"),
        (LAUGHS, 7, "aliases expand"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_give_line_and_cause_but_no_value(text, line, cause):
    with pytest.raises(InputError) as raised:
        values(text)
    assert raised.value.location == ("f", line)
    assert cause in raised.value.cause
    assert "hunter2" not in str(raised.value)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(read, "MAX_FILE_BYTES", 4)
    with pytest.raises(InputError, match="larger than the limit"):
        values("a: 10")
