import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from support.phantoms import ball_case
from vst_annotator.blas import one_blas_thread
from vst_annotator.features.family import Family, Feature
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners import find_learner
from vst_annotator.learning.network import Network
from vst_annotator.learning.targets import Targets
from vst_annotator.measure.patch import Patch


def most_threads():
    return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas") as limits:
        if not limits.get_original_num_threads()["blas"]:
            pytest.skip("This system's BLAS has no setting for its threads.")
        yield


def test_a_network_runs_on_one_thread_and_leaves_the_setting_as_it_was():
    network = Network()
    network.outputs = [network.add(lambda values: values * most_threads(), "values")]
    assert network.run({"values": np.ones(1)}) == [1]
    assert most_threads() == 2


def test_a_family_is_computed_on_one_thread():
    family = Family("t", "", (Feature("threads", "Threads"),), lambda patch: {"threads": most_threads()})
    case = ball_case()
    assert family.results([Patch(case, case.lesions[0])]) == [[1]]
    assert most_threads() == 2


def test_a_model_is_fitted_on_one_thread():
    threads = set()

    def learner(*arguments):
        threads.add(most_threads())
        return find_learner("kernel")(*arguments)

    inputs = np.random.default_rng(0).normal(size=(40, 2))
    targets = Targets.of(["bright" if value > 0 else "dark" for value in inputs[:, 0]])
    fit_model(inputs, ["a", "b"], targets, "kernel", configured=learner)
    assert threads == {1}


def test_work_that_overlaps_as_in_two_threads_is_limited_until_the_last_ends():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert most_threads() == 1
    second.__exit__(None, None, None)
    assert most_threads() == 2


def test_an_error_lifts_the_limit():
    with pytest.raises(KeyError):
        Network(outputs=["missing"]).run({})
    assert most_threads() == 2
