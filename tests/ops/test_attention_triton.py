import json
import os
import subprocess
import sys

import pytest
import torch

from isl_lightning.ops import attention
from tests.helpers import REPOSITORY

pytest.importorskip("triton")
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def run(check, cases, interpret=False):
    command = [sys.executable, "-m", "tests.ops.triton_checks", check, json.dumps(cases)]
    environment = os.environ | {"TRITON_INTERPRET": str(int(interpret))}
    return json.loads(subprocess.check_output(command, cwd=REPOSITORY, env=environment))


def test_the_kernels_match_the_plain_formula_in_the_interpreter():
    # Several blocks with ragged ends, pooled keys, and odd widths. The interpreter has no bfloat16.
    cases = [
        ("float32", 2, 70, 70, 3, 20),
        ("float32", 1, 40, 5, 16, 128),
        ("float16", 1, 70, 66, 2, 16),
    ]
    *full, half = run("error", [("cpu", *case) for case in cases], interpret=True)
    assert max(full) < 1e-5
    assert half < 1e-2


def test_the_kernels_compile_for_an_h100_at_the_published_128_px_size():
    (needed,) = run("shared_memory", [(90, "bfloat16", 128, 128)])
    assert 0 < needed <= 227 * 1024


@needs_a_gpu
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 5e-2)])
def test_the_kernels_match_the_plain_formula_on_a_gpu(dtype, tolerance):
    shapes = [
        (2, 70, 70, 3, 20),
        (2, 4096, 4096, 32, 256 if dtype == "bfloat16" else 128),
        (1, 8192, 8192, 16, 128),
    ]
    assert max(run("error", [("cuda", dtype, *shape) for shape in shapes])) < tolerance


@needs_a_gpu
def test_they_are_picked_on_a_recent_gpu():
    picked = attention._fastest(torch.zeros(1, 1, 128, device="cuda")).__name__
    assert picked.endswith("triton") == (torch.cuda.get_device_capability() >= (8, 0))
