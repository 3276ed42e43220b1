"""A torch model's weights and their optimiser's state, as a checkpoint holds them."""

from dataclasses import dataclass

import torch

from domainmt.models.tuning import Arrays


@dataclass
class Optimised:
    weights: dict[str, torch.nn.Parameter]  # those that are trained
    optimizer: torch.optim.Optimizer

    def stored(self) -> Arrays:
        return {
            f"{kind}/{name}": tensor.numpy(force=True)
            for name, weight in self.weights.items()
            for kind, tensor in {"weight": weight, **self.optimizer.state[weight]}.items()
        }

    def restore(self, stored: Arrays) -> bool:
        if not all(f"weight/{name}" in stored for name in self.weights):
            return False
        for key, array in stored.items():
            kind, _, name = key.partition("/")
            weight, tensor = self.weights[name], torch.tensor(array)
            if kind == "weight":
                weight.data.copy_(tensor)
            else:
                self.optimizer.state[weight][kind] = tensor.to(weight.device)
        return True
