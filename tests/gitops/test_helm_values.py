"""helm's own `--set` is the judge of how a HelmRelease's `targetPath` is read."""

import json
import subprocess

import pytest

from fieldlock.gitops.render.helm.values import assign, assignments_in
from fieldlock.model.errors import InputError

BASE = {"text": "a", "map": {"a": 1}, "list": [{"a": 1}, "b"]}


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("set", r"a=1,b=01,c=-5,d=1.5,e=TRUE,f=0,g=,h=a=b,i=a\,b,j=99999999999999999999,k\.l=+3,map.b.c=x"),
        ("set", r"a={1,x\,y,},b={},list[0].b=2,list[1].c=3,list[3]=z,c[1][1]=4"),
        ("set-string", "a=1,b={true,2},c=null,d=line\n"),
        *(("set", text) for text in ("a=b,c", "a={b", "text.a=b", "map[0]=b", "a[x]=b")),
    ],
)
def test_assignments_are_read_as_by_helm(repo, option, text):
    chart = {"Chart.yaml": {"name": "a", "version": "1.0.0"}, "templates/a.yaml": "values: {{ toJson .Values }}"}
    repo.write({**chart, "base.yaml": BASE})
    command = ["helm", "template", ".", "--values=base.yaml", f"--{option}={text}"]
    done = subprocess.run(command, capture_output=True, text=True)
    values = json.loads(json.dumps(BASE))
    try:
        for path, value in assignments_in(text, is_typed=option == "set"):
            assign(values, path, value)
    except InputError:
        values = None
    assert values == (None if done.returncode else json.loads(done.stdout.partition("values: ")[2]))
