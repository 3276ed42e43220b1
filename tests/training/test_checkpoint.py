import torch

from domainmt.training.checkpoint import Check, State, restore_state, save_state


def model_at(value):
    weights = {"layer.weight": torch.nn.Parameter(torch.full((2,), value))}
    return weights, torch.optim.Adam(weights.values())


def test_a_run_that_is_past_its_best_still_has_the_best_weights_when_it_resumes(tmp_path):
    checks = [Check(3, 0.1, 2.0, 1.0, None), Check(6, 0.1, 1.5, 1.2, None)]
    state = State(7, checks, best={"layer.weight": torch.ones(2).numpy()})
    save_state(tmp_path / "state", state, *model_at(2.0))
    weights, optimizer = model_at(0.0)
    restored = restore_state(tmp_path / "state", weights, optimizer)

    assert (restored.update, restored.checks) == (7, checks)
    assert weights["layer.weight"].tolist() == [2, 2]
    assert restored.best["layer.weight"].tolist() == [1, 1]
