"""A policyPU step in the product beside a plain PyTorch loop with the same networks, on one device.

python -m benchmarks.step_time [--device auto] [--network cnn] [--epochs 300]

The images are synthetic noise of MNIST's size: the time does not depend on what they show.
"""

import argparse
import copy
import time

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

import pu_core
from pu_core.data.columns import typed
from pu_core.data.labels import Labels
from pu_core.devices import find_hardware
from pu_core.neural import networks
from pu_core.neural.augment import Warp
from pu_core.training.fitting import Fitter

SHAPE, BATCH, STEPS = (28, 28, 1), 128, 50
IMAGES = np.random.default_rng(0).integers(0, 256, (1200, *SHAPE[:2]), dtype=np.uint8)
LABELED = np.arange(1200) < 300


def plain_step_seconds(device: str, network: str) -> float:
    """The loop as one would first write it: float32, torch.optim, boolean indexing and .item() to log."""
    classifier, policy = (
        networks.classifier(*networks.image_body(network, SHAPE, small)).to(device) for small in (False, True)
    )
    target = copy.deepcopy(policy)
    optimisers = [
        torch.optim.Adam(each.parameters(), 1e-3, weight_decay=1e-3) for each in (classifier, policy)
    ]
    rows, labels = torch.tensor(IMAGES, device=device).flatten(1) / 255, torch.tensor(LABELED, device=device)
    generator = torch.Generator(device).manual_seed(0)

    def optimiser_step(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> float:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    times = []
    for _ in range(2):  # the first pass warms up
        started = time.perf_counter()
        for _ in range(STEPS):
            chosen = torch.randperm(len(rows), device=device)[:BATCH]
            plain, known = rows[chosen], labels[chosen]
            augmented = Warp(SHAPE)(plain, generator)
            with torch.no_grad():
                targets = target(plain).sigmoid().maximum(known.float())
            optimiser_step(optimisers[0], cross_entropy(classifier(augmented), targets))
            with torch.no_grad():
                scores = classifier(plain).sigmoid()
            side = known | (scores >= scores[scores >= scores[known].min()].mean())
            optimiser_step(
                optimisers[1], cross_entropy(policy(augmented), side.float(), scores.where(side, 1 - scores))
            )
        times.append((time.perf_counter() - started) / STEPS)
    return times[-1]


def product_step_seconds(**settings: object) -> float:
    """An epoch after the first, with its snapshot of the model."""
    method = pu_core.make_classifier(
        "policy-weighter", warmup_epochs=0, epochs=2, batches_per_epoch=STEPS, **settings
    )
    inputs = method.preprocessing().row_inputs(typed(IMAGES))
    fitter = Fitter(method=method, inputs=inputs, labels=Labels.plain(LABELED, method.sampling))
    steps = method.steps(fitter.problem(np.arange(len(IMAGES)), task=None))
    next(steps)
    started = time.perf_counter()
    next(steps)
    return (time.perf_counter() - started) / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--network", default="cnn")
    parser.add_argument("--epochs", type=int, default=300, help="for the whole fit; 0 skips it")
    arguments = parser.parse_args()
    hardware = find_hardware()
    device = hardware.resolve(arguments.device)
    settings = {"device": device, "network": arguments.network}

    plain = plain_step_seconds(device, arguments.network)
    print(f"{hardware.names[device]}\nPlain loop: {1000 * plain:.2f} ms a step")
    for graph in (False, True) if device == "cuda" else (False,):
        step = product_step_seconds(**settings, cuda_graph=graph)
        print(f"Product, cuda_graph={graph}: {1000 * step:.2f} ms a step, {plain / step:.2f} times as fast")
    if arguments.epochs:
        started = time.perf_counter()
        pu_core.make_classifier("policy-weighter", epochs=arguments.epochs, cuda_graph=graph, **settings).fit(
            IMAGES, LABELED
        )
        print(f"{arguments.epochs} epochs with 300 known positives: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
