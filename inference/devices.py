"""Where networks run, and in what precision."""

import torch


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    # By default cuDNN rounds float32 to ten bits, and a mask would depend on who computed it.
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
    return torch.device("cuda")


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on a GPU, and bfloat16 on a CPU that has instructions for it."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.float16)
    able = torch.cpu.get_capabilities()
    native = bool(able.get("avx512_bf16") or able.get("amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)
