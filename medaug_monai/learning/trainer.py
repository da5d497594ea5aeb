"""One training step of a stage, on any device and any number of ranks."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from .runtime import Runtime
from .stage import Batch, Stage


def moved(batch: Batch, device: torch.device) -> Batch:
    return {name: one.to(device) if isinstance(one, Tensor | nn.Module) else one for name, one in batch.items()}


class _Objective(nn.Module):
    """DistributedDataParallel expects one forward pass a backward, but a GAN's loss runs a network many times."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, losses: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        return losses()


class Trainer:
    def __init__(self, stage: Stage, runtime: Runtime, seed: int) -> None:
        self.stage, self.runtime, self.seed = stage, runtime, seed
        self.steps, self.seconds = 0, 0.0
        for module in vars(stage).values():
            if isinstance(module, nn.Module):  # such as a fixed network inside a loss
                module.to(runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._objectives: dict[str, nn.Module] = {}
        self._optimisers: dict[str, torch.optim.Optimizer] = {}
        for name, network in stage.networks.items():
            network.to(runtime.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
            self._optimisers[name] = stage.optimiser(name, network.parameters())
            for group in self._optimisers[name].param_groups:
                group["initial_lr"] = group["lr"]
            self._objectives[name] = _Objective(network)
            if runtime.ranks > 1:  # a growing network leaves some layers unused
                self._objectives[name] = DistributedDataParallel(self._objectives[name], find_unused_parameters=True)
        stage.kept.eval()
        live = next(iter(stage.networks.values()))
        self._parameters = [[parameter.data for parameter in module.parameters()] for module in (stage.kept, live)]
        self._buffers = [list(module.buffers()) for module in (stage.kept, live)]

    def step(self, progress: float) -> dict[str, Tensor]:
        start, device, pace = time.monotonic(), self.runtime.device, self.stage.pace(progress)
        batch = self.stage.batch(np.random.default_rng([self.seed, self.runtime.rank, self.steps]), progress)
        batch = moved(batch, device)
        reported: dict[str, Tensor] = {}
        for name, optimiser in self._optimisers.items():
            with self.runtime.autocast():
                terms = self._objectives[name](lambda name=name: self.stage.losses(name, batch))
            trained = [parameter for group in optimiser.param_groups for parameter in group["params"]]
            torch.stack([term.float() for term in terms.values()]).sum().backward(inputs=trained)
            for group in optimiser.param_groups:
                group["lr"] = group["initial_lr"] * pace
            optimiser.step()
            optimiser.zero_grad()
            reported |= {f"{name}/{term}": value.detach().float() for term, value in terms.items()}
        self._average()
        self.steps += 1
        self.seconds += time.monotonic() - start
        return reported

    def _average(self) -> None:
        kept, live = self._parameters
        torch._foreach_lerp_(kept, live, 1 - min(self.stage.averaging, self.steps / (self.steps + 10)))
        for kept_buffer, live_buffer in zip(*self._buffers, strict=True):
            kept_buffer.copy_(live_buffer)

    def is_finite(self) -> bool:
        networks = self.stage.networks.values()
        return all(value.isfinite().all() for network in networks for value in network.state_dict().values())

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "seconds": self.seconds,
            "kept": self.stage.kept.state_dict(),
            "networks": {name: network.state_dict() for name, network in self.stage.networks.items()},
            "optimisers": {name: optimiser.state_dict() for name, optimiser in self._optimisers.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.seconds = state["steps"], state["seconds"]
        self.stage.kept.load_state_dict(state["kept"])
        for name, network in self.stage.networks.items():
            network.load_state_dict(state["networks"][name])
            self._optimisers[name].load_state_dict(state["optimisers"][name])
