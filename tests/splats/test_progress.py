"""Following a long job."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from splatsmith.addon.splats.progress import counted, followed, stage


def told_during(work):
    told = []
    with followed(lambda done, total: told.append(100 * done / total)):
        work()
    return told


def test_work_fills_the_stage_that_it_runs_in():
    def work():
        with stage(0.5, 0.9):
            for _ in counted("ab"):
                list(counted("cd"))

    assert told_during(work) == [0, 50, 60, 70, 80, 90, 100]


def test_stages_follow_the_efforts():
    assert told_during(lambda: list(counted("abc", efforts=[1, 3, 6]))) == [0, 10, 40, 100]


def test_progress_never_goes_back_and_is_told_seldom():
    assert told_during(lambda: [list(counted(range(1000))) for _ in range(2)]) == list(range(101))


def test_other_threads_are_not_followed():
    with ThreadPoolExecutor(1) as pool:
        assert told_during(lambda: pool.submit(list, counted(range(10))).result()) == [0, 100]


def test_a_failed_job_is_followed_no_further():
    told = []
    with pytest.raises(ZeroDivisionError), followed(lambda done, _: told.append(done)):
        sum(1 / number for number in counted([1, 0]))
    list(counted(range(10)))
    assert told == [0, 50]
