"""Fault: under the Hugging Face Trainer, the collator cleans and tokenises text in the main process.
Fix: dataloader_num_workers."""

import unicodedata
import zlib

import harness
import torch
import transformers

TEXT = " ".join(f"Café number {number} serves Crème Brûlée." for number in range(600))


@harness.timed("strip_accents")
def strip_accents(texts: list[str]) -> list[str]:
    split = [unicodedata.normalize("NFD", text.lower()) for text in texts]
    return ["".join(c for c in text if unicodedata.category(c) != "Mn") for text in split]  # blame


@harness.timed("tokenise")
def tokenise(texts: list[str]) -> list[list[int]]:
    return [[zlib.crc32(w.encode()) % harness.VOCABULARY for w in text.split()] for text in texts]


def collate(texts: list[str]) -> dict[str, object]:
    tokens = torch.tensor([row[:512] for row in tokenise(strip_accents(texts))])
    return {"input_ids": tokens, "labels": tokens}


def main(faulty: bool) -> None:
    transformers.set_seed(0)
    trainer = harness.hugging_face_trainer(
        28, [TEXT] * 4096, collate, dataloader_num_workers=0 if faulty else 10
    )
    trainer.train()


if __name__ == "__main__":
    main(harness.start())
