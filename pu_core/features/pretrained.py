"""Running a pretrained network. Only the encoder's child process imports this."""

import inspect
import os
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from pu_core.devices import find_hardware, memory_errors
from pu_core.errors import EncoderUnavailable, InputError
from pu_core.io.images.pictures import pixels

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


@torch.inference_mode()
def encode(name: str, identity: bytes, side: int, device: str, pictures: list[bytes]) -> np.ndarray:
    network, processing = _load(name, identity, device, images=True)
    colours, resizable = _IMAGENET | processing, "interpolate_pos_encoding"
    options = {resizable: True} if resizable in inspect.signature(network.forward).parameters else {}
    mean, spread = (torch.tensor(colours[key], device=network.device) for key in _IMAGENET)
    with memory_errors():
        images = (torch.from_numpy(pixels(pictures, side, 3)).to(network.device) / 255 - mean) / spread
        try:
            states = network(pixel_values=images.permute(0, 3, 1, 2), **options).last_hidden_state
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"The encoder {name} did not take images of {side} pixels ({error}). Set its own image size."
            ) from error
    # A pooling head is left out: in many checkpoints it is untrained.
    vectors = states.mean((2, 3)) if states.ndim == 4 else torch.cat([states[:, 0], states.mean(1)], 1)
    return vectors.float().cpu().numpy()


@torch.inference_mode()
def encode_texts(name: str, identity: bytes, device: str, texts: list[str]) -> np.ndarray:
    """The mean over each text's first tokens."""
    network, tokenizer = _load(name, identity, device, images=False)
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt").to(
        network.device
    )
    with memory_errors():
        states, mask = network(**tokens).last_hidden_state, tokens["attention_mask"][..., None]
    return ((states * mask).sum(1) / mask.sum(1).clamp(min=1)).float().cpu().numpy()


@lru_cache(maxsize=1)
def _load(name: str, identity: bytes, device: str, images: bool) -> tuple[Any, Any]:
    """The network, and how it wants its input. A new `identity` makes it load again."""
    for switch in (
        "HF_HUB_DISABLE_TELEMETRY",
        "HF_HUB_DISABLE_PROGRESS_BARS",
        "DISABLE_SAFETENSORS_CONVERSION",
    ):
        os.environ[switch] = "1"
    import transformers
    from transformers.image_processing_base import ImageProcessingMixin

    transformers.logging.set_verbosity_error()
    target = find_hardware().resolve(device)

    def load(**where: Any) -> tuple[Any, Any]:
        # Safetensors alone, and none of the model's own code.
        network = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, **where
        )
        if not images:
            return network, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **where)
        return network, ImageProcessingMixin.get_image_processor_dict(name, **where)[0]

    try:
        try:
            network, processing = load(local_files_only=True)
        except OSError:
            network, processing = load()
    except Exception as error:  # the hub, the network and the files each have their own ways to fail
        if not images:
            raise InputError(
                f"The text encoder {name} could not be loaded. Check its name and your connection, or use "
                "tf-idf, which needs no download."
            ) from error
        raise EncoderUnavailable(
            f"The image encoder {name} could not be loaded. Check its name and your connection, or give a "
            "folder with its config.json, preprocessor_config.json and safetensors. Or train a CNN from "
            "scratch, which needs no download (--method nnpu --set network=cnn)."
        ) from error
    return getattr(network, "vision_model", network).eval().to(target), processing
