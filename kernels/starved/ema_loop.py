"""Fault: the moving average of the weights is updated tensor by tensor, in three launches for each.
Fix: one _foreach_lerp_ over all of them. Report: WeatherGenerator 2551."""

import harness
import torch
from torch import nn


def main(faulty: bool) -> None:
    layers = [layer for _ in range(64) for layer in (nn.Linear(1024, 1024), nn.BatchNorm1d(1024))]
    model = nn.Sequential(*layers).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = torch.randn(8192, 1024, device="cuda", dtype=torch.bfloat16)
    weights = [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
    averages = [tensor.clone() for tensor in weights]

    def train() -> None:
        for _ in harness.steps(110, warm_up=5):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            if not faulty:
                torch._foreach_lerp_(averages, weights, 0.01)
                continue
            for average, weight in zip(averages, weights, strict=True):
                average.mul_(0.99).add_(0.01 * weight)  # blame

    train()


if __name__ == "__main__":
    main(harness.start())
