"""Fault: a callback of the Hugging Face Trainer calls gc.collect() every other step, to save memory.
Fix: collect seldom."""

import gc
from typing import Any

import harness
import transformers


@harness.timed("free_memory")
def free_memory() -> None:
    gc.collect()  # blame


class FreeMemory(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, period: int) -> None:
        self.period = period

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self.period == 0:
            free_memory()


def main(faulty: bool) -> None:
    trainer = harness.hugging_face_trainer(23)
    trainer.add_callback(FreeMemory(2 if faulty else 500))
    trainer.train()


if __name__ == "__main__":
    main(harness.start())
