import json
import subprocess
import sys

import pytest
import safetensors.torch
import torch
from PIL import Image

from tests.helpers import picture


def test_json_has_one_entry_a_frame_and_missing_signs_are_reported(isl, tmp_path):
    result = isl("sign", 'A, "10"', "--json", "--frames", tmp_path, "-o", tmp_path / "strip.png")
    signs = [(sign["text"], sign["kind"]) for sign in json.loads(result.out)["signs"]]
    pause = (" ", "pause")
    assert signs == [("a", "letter"), pause, ("1", "digit"), ("0", "missing"), pause]
    assert "No sign for '0'" in result.err
    assert sorted(p.stem for p in tmp_path.iterdir()) == [*(f"00{n}" for n in range(5)), "strip"]
    assert Image.open(tmp_path / "000.png").size == (128, 128)


def test_a_known_phrase_is_one_frame(isl, finished_run):
    result = isl("sign", "Thank you", "--json", "--model", finished_run)
    assert json.loads(result.out) == {"signs": [{"text": "thank you", "kind": "word"}]}


def test_frames_replace_our_own_and_nobody_elses(isl, tmp_path):
    isl("sign", "abc", "--frames", tmp_path)
    isl("sign", "a", "--frames", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["000.png"]
    picture(0).save(tmp_path / "001.png")
    assert "not a frame from isl sign" in isl("sign", "ab", "--frames", tmp_path, fails=True).error
    assert Image.open(tmp_path / "001.png").tobytes() == picture(0).tobytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["", "-o", "a.png"], "nothing to sign"),
        ([" ?! ", "-o", "a.png"], "nothing to sign"),
        (["नमस्ते", "-o", "a.png"], "no sign for 'न', 'म'"),
        (["a"], "-o FILE"),
        (["a", "-o", "a.avi"], "must end in .png, .gif or .mp4"),
        (["a", "-o", "a.png", "--seed", "-1"], "the seed must be"),
        (["a", "-o", "a.png", "--model", "nowhere"], "there is no model at nowhere"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(isl, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in isl("sign", *arguments, fails=True).error
    assert not list(tmp_path.iterdir())


def test_a_model_that_is_not_ours(isl, finished_run, tmp_path):
    safetensors.torch.save_file({"weight": torch.zeros(1)}, tmp_path / "other.safetensors")
    for path in (tmp_path / "other.safetensors", finished_run / "checkpoints" / "last.ckpt"):
        error = isl("sign", "a", "--json", "--model", path, fails=True).error
        assert "not an isl-lightning model file" in error


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"torch", "pydantic"}), (["sign", "a", "--json"], {"lightning", "hydra", "av"})],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "isl_lightning", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "isl_lightning.cli.main" in imported
    assert not imported & unwanted
