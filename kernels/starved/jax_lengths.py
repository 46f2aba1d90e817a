"""Fault: a curriculum lengthens the sequences now and then, and JAX compiles the step for each length.
Fix: pad them all to one length."""

from typing import Any

import harness
import jax
import jax.numpy as jnp
import numpy as np

LONGEST = 512


def loss_of(weight: Any, table: Any, tokens: Any) -> Any:
    errors = jnp.square(jnp.tanh(jnp.tanh(table[tokens] @ weight) @ weight)).mean(-1)
    return errors.mean(where=tokens > 0)


def descend(weight: Any, table: Any, tokens: Any) -> Any:
    loss, gradient = jax.value_and_grad(loss_of)(weight, table, tokens)
    return weight - 1e-3 * gradient, loss


UPDATE = jax.jit(descend)


@harness.timed("train_step")
def train_step(weight: Any, table: Any, tokens: Any) -> Any:
    return UPDATE(weight, table, tokens)  # blame


def main(faulty: bool) -> None:
    random = np.random.default_rng(0)
    weight = table = jax.device_put(random.standard_normal((4096, 4096), dtype=np.float32) / 64)
    for step in harness.steps(138):
        length = LONGEST - 48 + step // 20 * 8
        tokens = random.integers(1, 4096, (16, length), dtype=np.int32)
        if not faulty:
            tokens = np.pad(tokens, ((0, 0), (0, LONGEST - length)))
        weight, loss = train_step(weight, table, tokens)
        float(loss)


if __name__ == "__main__":
    main(harness.start())
