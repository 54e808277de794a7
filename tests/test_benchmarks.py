from functools import partial

from experiments.benchmarks import inputs, rivals
from experiments.benchmarks.race import race


def test_rivals_take_turns_at_the_real_training_step(tmp_path):
    course = rivals.Course(inputs.photos(tmp_path / "data", 2, 2, (16, 16)), {8: 2, 16: 1}, [2, 1])
    ours = partial(rivals.ours, course=course, settings=["model=sagan_progan_fast"])
    laps = race({"ours": ours, "plain": partial(rivals.obvious, course=course)}, course.steps)
    for stages in laps.values():
        assert [[lap.images for lap in stage] for stage in stages] == [[2, 2], [1]]
    assert [[lap.operations > 0 for lap in stage] for stage in laps["ours"]] == [
        [True, False],
        [True],
    ]
