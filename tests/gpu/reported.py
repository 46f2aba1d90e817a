"""Faults of busy time from public reports. Usage: reported.py NAME faulty|fixed."""

import fcntl
import sys
import time

import loops
from busy import new_gpt2, start_torch, training
from workloads import lock_gpu

STEPS, WARM_UP = 60, 3


def added_token(torch, faulty):
    """meta-llama/llama-cookbook 199: a padding token makes a vocabulary of 32,001."""
    import transformers

    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_attention_heads": 16}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(num_hidden_layers=4, **sizes))
    model.resize_token_embeddings(32001, None if faulty else 64, mean_resizing=False)
    tokens = torch.randint(32000, (8, 1024), device="cuda")
    return training(torch, model.cuda(), lambda m: m(tokens, labels=tokens).loss)


def unused_weights(torch, faulty):
    """lyuwenyu/RT-DETR 678: nn.MultiheadAttention returns its weights unless told not to."""
    attention = torch.nn.MultiheadAttention(256, 8, batch_first=True).cuda()
    x = torch.randn(32, 1600, 256, device="cuda")
    return training(torch, attention, lambda m: m(x, x, x, need_weights=faulty)[0].mean())


def three_dimensions(torch, faulty):
    """pytorch/pytorch 144960: the fused kernels take only inputs of four dimensions."""
    project = torch.nn.Linear(1024, 3 * 1024).cuda()
    x = torch.randn(4096, 1024, device="cuda")

    def loss_of(model):
        heads = model(x).view(-1, 3, 16, 64).permute(1, 2, 0, 3)
        heads = heads if faulty else heads.unsqueeze(1)
        return torch.nn.functional.scaled_dot_product_attention(*heads).mean()

    return training(torch, project, loss_of)


def gelu_by_hand(torch, faulty):
    """huggingface/transformers 21344: gelu_new is eight kernels."""
    gelu = "gelu_new" if faulty else "gelu_pytorch_tanh"
    model = new_gpt2(activation_function=gelu).transformer.half().eval().requires_grad_(False)
    tokens = torch.randint(50257, (16, 1024), device="cuda")
    return lambda: model(tokens, use_cache=False)


def repeated_indices(torch, faulty):
    """pytorch/pytorch 41162: the gradient of indexing is slow where indices repeat."""
    colours = torch.rand(3, 40000, device="cuda", requires_grad=True)
    pixels = torch.randint(19990, 20000, (224 * 512,), device="cuda")

    def step():
        image = colours[:, pixels] if faulty else colours.index_select(1, pixels)
        image.square().sum().backward()

    return step


def forgotten_flag(torch, faulty):
    """Lightning-AI/pytorch-lightning 12344: the Trainer's detect_anomaly is left on."""
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
            self.encoder = torch.nn.TransformerEncoder(layer, 6)

        def training_step(self, batch):
            return self.encoder(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    quiet = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")
    trainer = lightning.Trainer(
        max_epochs=1, devices=1, detect_anomaly=faulty, **dict.fromkeys(quiet, False)
    )
    model, batch = Model(), torch.randn(32, 256, 512, device="cuda")
    return lambda: trainer.fit(model, (batch for _ in range(STEPS)))


# For each, the rule that is to name it, and how often its function is called.
CASES = {
    added_token: ("misaligned-matmul", STEPS),
    unused_weights: ("slow-attention", STEPS),
    three_dimensions: ("slow-attention", STEPS),
    gelu_by_hand: ("unfused-operators", STEPS),
    repeated_indices: ("slow-operator", 2000),
    forgotten_flag: ("debug-mode", 1),
}
# What a case would otherwise import during its turn.
IMPORTS = {
    added_token: ["transformers.models.llama.modeling_llama"],
    gelu_by_hand: ["transformers.models.gpt2.modeling_gpt2"],
    forgotten_flag: ["lightning"],
}


def main(name, form):
    lock_gpu(fcntl.LOCK_SH)
    torch = start_torch()
    case = next(case for case in CASES if case.__name__ == name)
    for module in IMPORTS.get(case, ()):
        __import__(module)
    lock_gpu(fcntl.LOCK_EX)
    step = case(torch, form == "faulty")
    for _ in range(min(WARM_UP, CASES[case][1] - 1)):
        step()
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(CASES[case][1]):
        step()
    torch.cuda.synchronize()
    loops.print_time_since(began, "time_us", 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
