from msgspec.structs import replace

from fieldlock.report.terminal import Painter
from fieldlock.report.text import detail_lines
from tests.objects import arn, binding
from tests.plan.samples import deployment, item


def test_long_values_are_stacked_on_a_terminal_and_stay_on_one_line_in_a_pipe():
    planned = item(binding(), binding(targetGroupARN=arn("other")))

    narrow, piped = (list(detail_lines(planned, Painter(False, width))) for width in (120, None))

    assert narrow[:3] == [
        "spec.targetGroupARN:  # forces replacement",
        f'     "{arn("web")}"',
        f'  -> "{arn("other")}"',
    ]
    assert piped[0] == f'spec.targetGroupARN: "{arn("web")}" -> "{arn("other")}"  # forces replacement'


def test_one_long_value_with_an_arrow_in_it_is_not_shown_as_a_change():
    name = f"{'a' * 40} -> {'b' * 10}"
    planned = item(None, deployment(pod={"dnsPolicy": name}))
    planned = replace(
        planned, verdict=replace(planned.verdict, findings=(replace(planned.verdict.errors[0], old=name),))
    )

    first = next(detail_lines(planned, Painter(False, 60)))

    assert first == f'spec.template.spec.dnsPolicy: "{name}"  # invalid'
