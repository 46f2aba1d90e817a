"""Fault: the Hugging Face Trainer writes the model and the optimiser's state every ten steps.
Fix: a larger save_steps."""

import time
from typing import Any

import harness
import transformers


class SaveTimer(transformers.TrainerCallback):  # type: ignore[misc]
    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.since = time.monotonic()

    def on_save(self, *_: Any, **__: Any) -> None:
        harness.add_span("_save_checkpoint", self.since)


def train(trainer: Any) -> None:
    trainer.train()  # blame


def main(faulty: bool) -> None:
    trainer = harness.hugging_face_trainer(55, save_steps=10 if faulty else 500, save_total_limit=1)
    trainer.add_callback(SaveTimer())
    train(trainer)


if __name__ == "__main__":
    main(harness.start())
