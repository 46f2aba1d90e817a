"""Fault: between two jitted halves of a policy's update, NumPy discounts and clips the rewards.
Fix: do it on the GPU."""

from typing import Any

import harness
import jax
import jax.numpy as jnp
import numpy as np

DISCOUNT = 0.99


def act(weight: Any, states: Any) -> Any:
    return jnp.tanh(states @ weight)[:, :64]


def learn(weight: Any, states: Any, returns: Any) -> Any:
    return weight + 1e-3 * jax.grad(lambda w: (act(w, states) * returns).mean())(weight)


@harness.timed("discount")
def discount(rewards: Any) -> Any:
    returns = rewards.copy()
    for moment in reversed(range(len(rewards) - 1)):
        returns[moment] += DISCOUNT * returns[moment + 1]  # blame
    return returns


@harness.timed("clip_outliers")
def clip_outliers(returns: Any) -> Any:
    return returns.clip(*np.percentile(returns[::2], (1, 99)).tolist())


def returns_on_gpu(rewards: Any) -> Any:
    def join(later: Any, earlier: Any) -> Any:
        return later[0] * earlier[0], earlier[1] + earlier[0] * later[1]

    pairs = (jnp.full_like(rewards, DISCOUNT), rewards)
    returns = jax.lax.associative_scan(join, pairs, reverse=True)[1]
    return returns.clip(*jnp.percentile(returns[::2], jnp.array((1, 99))))


def main(faulty: bool) -> None:
    random = np.random.default_rng(0)
    states = jax.device_put(random.standard_normal((16384, 2048), dtype=np.float32))
    weight = jax.device_put(random.standard_normal((2048, 2048), dtype=np.float32) / 45)
    play, update, on_gpu = map(jax.jit, (act, learn, returns_on_gpu))
    for _ in harness.steps(70):
        rewards = play(weight, states)
        returns = clip_outliers(discount(np.asarray(rewards))) if faulty else on_gpu(rewards)
        weight = update(weight, states, returns).block_until_ready()


if __name__ == "__main__":
    main(harness.start())
