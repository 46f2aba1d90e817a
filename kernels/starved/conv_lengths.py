"""Fault: no two audio clips have the same length, so cuDNN plans each convolution for each clip.
Fix: pad the clips to one length."""

import itertools
from typing import Any

import harness
import torch
from torch import nn

LONGEST = 16384


@harness.timed("extract_features")
def extract_features(convolutions: Any, clip: Any) -> Any:
    return convolutions(clip)  # blame


def main(faulty: bool) -> None:
    torch.set_grad_enabled(False)
    widths = itertools.pairwise((8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128))
    convolutions = nn.Sequential(*[nn.Conv1d(*pair, 5, padding=2, bias=False) for pair in widths])
    convolutions.to("cuda", torch.bfloat16)
    encoder = harness.perceptron(8)
    audio = torch.randn(1, 8, LONGEST, device="cuda", dtype=torch.bfloat16)
    for step in harness.steps(200):
        clip = audio[..., : LONGEST - 7 * step]
        if not faulty:
            clip = nn.functional.pad(clip, (0, LONGEST - clip.shape[-1]))
        features = extract_features(convolutions, clip)
        encoder(features[0, :, :4096].repeat(16, 1)).argmax(1).tolist()


if __name__ == "__main__":
    main(harness.start())
