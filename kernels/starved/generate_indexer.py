"""Fault: while `generate` answers a batch, a thread pool indexes its documents in pure Python.
Fix: a pool of processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import harness
import torch
import transformers

DOCUMENTS = " ".join(f"invoice {number} was paid late" for number in range(36_000))


@harness.timed("count_trigrams")
def count_trigrams() -> int:
    counts: dict[str, int] = {}
    for at in range(len(DOCUMENTS) - 2):
        counts[DOCUMENTS[at : at + 3]] = counts.get(DOCUMENTS[at : at + 3], 0) + 1  # blame
    return len(counts)


def main(faulty: bool) -> None:
    transformers.set_seed(0)
    context = multiprocessing.get_context("fork")
    pool = ThreadPoolExecutor(1) if faulty else ProcessPoolExecutor(4, context)
    model = harness.gpt2(n_layer=2, n_embd=4096, n_head=32).bfloat16().eval()
    prompts = torch.ones(2048, 2, dtype=torch.long, device="cuda")
    with pool:
        for _ in harness.steps(9, warm_up=1):
            pool.submit(count_trigrams)
            model.generate(prompts, min_new_tokens=12, max_new_tokens=12, pad_token_id=0)


if __name__ == "__main__":
    main(harness.start())
