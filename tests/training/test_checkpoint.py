import torch

from domainmt.training.checkpoint import Check, State, restore_state, save_state
from domainmt.training.native.adam import Adam
from domainmt.training.optimised import Optimised


def model_at(value):
    weights = {"layer.weight": torch.nn.Parameter(torch.full((2,), value))}
    return Optimised(weights, torch.optim.Adam(weights.values()))


def test_a_run_that_is_past_its_best_still_has_the_best_weights_when_it_resumes(tmp_path):
    checks = [Check(3, 0.1, 2.0, 1.0, None), Check(6, 0.1, 1.5, 1.2, None)]
    state = State(7, checks, best={"layer.weight": torch.ones(2).numpy()})
    save_state(tmp_path / "state", state, model_at(2.0))
    model = model_at(0.0)
    restored = restore_state(tmp_path / "state", model)

    assert (restored.update, restored.checks) == (7, checks)
    assert model.weights["layer.weight"].tolist() == [2, 2]
    assert restored.best["layer.weight"].tolist() == [1, 1]


def test_a_state_of_the_other_kind_of_learner_is_not_resumed(tmp_path):
    for saved, other in ((model_at(2.0), Adam(2)), (Adam(2), model_at(0.0))):
        save_state(tmp_path / "state", State(7), saved)
        assert restore_state(tmp_path / "state", other) == State()
