import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splatsmith.addon.jobs.events import Done, Failure, Figures, Note, Paused, Progress, Snapshot, Stage
from splatsmith.addon.jobs.jobs import SurveyJob, TrainJob
from splatsmith.addon.jobs.wire import Order, decode, encode, encode_strictly
from splatsmith.addon.settings import TrainSettings


@pytest.mark.parametrize(
    "message",
    [
        TrainJob("in", "out.ply", TrainSettings(preset="paper", holdout=True), resume=True, snapshots="previews"),
        SurveyJob("in", "out"),
        Order("pause"),
        Stage("Training"),
        Progress(1, 2),
        Figures(1, 2, 0.1, math.inf),
        Snapshot("file", 3),
        Paused(True),
        Failure("why", bad_input=True),
        Done({"kind": "nested", "psnr": None}),
    ],
)
def test_round_trip(message):
    assert decode(encode(message)) == message


@given(st.text() | st.just("a name that is not UTF-8: \udcff"))
def test_any_text_is_one_line_of_ascii(text):
    line = encode(Note(text))
    assert line.isascii()
    assert "\n" not in line
    assert decode(line) == Note(text)


def test_other_programs_get_valid_json():
    line = encode_strictly(Figures(1, 2, math.nan, math.inf))
    assert json.loads(line) == {"kind": "figures", "step": 1, "splats": 2, "loss": None, "psnr": None}
