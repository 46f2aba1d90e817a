"""Fault: for each token of `generate`, a logits processor finds the nucleus in pure Python.
Fix: do it on the GPU."""

import bisect
import itertools
import math
from typing import Any

import harness
import torch
import transformers

NUCLEUS = 0.9


@harness.timed("order")
def order(scores: list[float]) -> list[float]:
    return sorted(scores, reverse=True)  # blame


@harness.timed("cutoff")
def cutoff(ordered: list[float]) -> float:
    sums = list(itertools.accumulate(math.exp(score) for score in ordered))
    return ordered[bisect.bisect_left(sums, NUCLEUS * sums[-1])]


def filter_in_python(_: Any, scores: Any) -> Any:
    return scores.masked_fill(scores < cutoff(order(scores[0].tolist())), -math.inf)


def main(faulty: bool) -> None:
    model = harness.gpt2(n_layer=2, vocab_size=128_000).eval()
    prompt = torch.ones(1, 16, dtype=torch.long, device="cuda")
    keep_nucleus = filter_in_python if faulty else transformers.TopPLogitsWarper(NUCLEUS)
    options = {"min_new_tokens": 5, "max_new_tokens": 5, "pad_token_id": 0, "do_sample": True}
    for _ in harness.steps(16, warm_up=1):
        model.generate(prompt, logits_processor=[keep_nucleus], **options)


if __name__ == "__main__":
    main(harness.start())
