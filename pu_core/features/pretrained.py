"""Loading a pretrained network with torch, to run it or to convert it. Only a child process imports this."""

import inspect
import io
import tempfile
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pu_core.devices import find_hardware, memory_errors
from pu_core.errors import EncoderUnavailable, InputError
from pu_core.files import write_folder
from pu_core.preparing.encoders import NETWORK, TOKENIZER, OnnxEncoder
from pu_core.preparing.pictures import as_picture, pixels

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_MAX_TOKENS = 256
_TOLERANCE = 1e-4  # of a converted network's vectors, relative to their length
_TRIAL_TEXTS = ["Two words", "Zwölf Boxkämpfer, 12 €!", "a long text " * 200, "", "One more, to make five."]


class Pooled(nn.Module):
    """A network from raw input to one vector an item."""

    def inputs(self, items: list[bytes]) -> dict[str, Tensor]:
        raise NotImplementedError

    def trial_items(self) -> list[bytes]:
        raise NotImplementedError

    def files_beside(self) -> dict[str, bytes]:
        """What its ONNX form needs besides the network."""
        return {}

    @torch.no_grad()
    def vectors(self, items: list[bytes]) -> np.ndarray:
        device = next(self.parameters()).device
        with memory_errors():
            return self(*(each.to(device) for each in self.inputs(items).values())).float().cpu().numpy()


class PooledImages(Pooled):
    def __init__(self, name: str, network: Any, processing: dict[str, Any], side: int) -> None:
        super().__init__()
        self.name = name
        self.network = getattr(network, "vision_model", network)
        self.side = side
        self.colours = [(_IMAGENET | processing)[key] for key in _IMAGENET]

    def inputs(self, items: list[bytes]) -> dict[str, Tensor]:
        return {"pixels": torch.from_numpy(pixels(items, self.side, 3))}

    def trial_items(self) -> list[bytes]:
        return list(
            map(as_picture, np.random.default_rng(0).integers(256, size=(5, 9, 9, 3), dtype=np.uint8))
        )

    def forward(self, values: Tensor) -> Tensor:
        mean, spread = (torch.tensor(each, device=values.device) for each in self.colours)
        images = (values.float() / 255 - mean) / spread
        resizable = "interpolate_pos_encoding"  # the option by which a transformer takes other image sizes
        options = {resizable: True} if resizable in inspect.signature(self.network.forward).parameters else {}
        try:
            states = self.network(pixel_values=images.permute(0, 3, 1, 2), **options).last_hidden_state
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"The encoder {self.name} did not take images of {self.side} pixels ({error}). Set its own "
                "image size."
            ) from error
        # A pooling head is left out: in many checkpoints it is untrained.
        return states.mean((2, 3)) if states.ndim == 4 else torch.cat([states[:, 0], states.mean(1)], 1)


class PooledTexts(Pooled):
    """The mean over each text's first tokens."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        super().__init__()
        self.network = network
        self.tokenizer = tokenizer

    def inputs(self, items: list[bytes]) -> dict[str, Tensor]:
        texts = [item.decode() for item in items]
        tokens = self.tokenizer(
            texts, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        return {"tokens": tokens["input_ids"], "mask": tokens["attention_mask"]}

    def trial_items(self) -> list[bytes]:
        return [text.encode() for text in _TRIAL_TEXTS]

    def files_beside(self) -> dict[str, bytes]:
        self.inputs(self.trial_items())  # the tokenizer keeps the padding and truncation of its last call
        return {TOKENIZER: self.tokenizer.backend_tokenizer.to_str().encode()}

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        states = self.network(input_ids=tokens, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def converted(pooled: Pooled) -> dict[str, bytes] | None:
    """The files of its ONNX form; None if it has none that gives the same vectors."""
    items = pooled.trial_items()
    network = io.BytesIO()
    expected = pooled.vectors(items)
    example = pooled.inputs(items[:2])
    axes = {name: {0: "items"} | ({1: "length"} if each.ndim == 2 else {}) for name, each in example.items()}
    try:
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
            # Tracing takes seconds, and needs no further package. Inputs of other shapes check it below.
            torch.onnx.export(
                pooled,
                tuple(example.values()),
                network,  # type: ignore[arg-type]
                input_names=list(example),
                output_names=["vector"],
                dynamic_axes=axes,
                opset_version=18,
                dynamo=False,
            )
            files = {**pooled.files_beside(), NETWORK: network.getvalue()}
            write_folder(Path(folder), files)
            gap = np.linalg.norm(OnnxEncoder(Path(folder)).vectors(items) - expected)
    except (InputError, MemoryError):  # a full disk says nothing about the network
        raise
    except Exception:  # any of the hub's architectures may use an operation that ONNX lacks
        return None
    return files if gap <= _TOLERANCE * np.linalg.norm(expected) else None


@lru_cache(maxsize=1)
def load(name: str, commit: str | None, revision: str | None, side: int, device: str) -> Pooled:
    """An encoder of images of this `side`, or of text if that is 0. A new `revision` makes it load again."""
    import transformers
    from transformers.image_processing_base import ImageProcessingMixin

    transformers.logging.set_verbosity_error()
    target = find_hardware().resolve(device)

    def read(**where: Any) -> Pooled:
        where |= {"revision": commit} if commit else {}
        # Safetensors alone, and none of the model's own code.
        network = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, **where
        )
        if side:
            return PooledImages(
                name, network, ImageProcessingMixin.get_image_processor_dict(name, **where)[0], side
            )
        return PooledTexts(
            network, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **where)
        )

    try:
        try:
            pooled = read(local_files_only=True)
        except OSError:
            pooled = read()
    except Exception as error:  # the hub, the network and the files each have their own ways to fail
        if not side:
            raise InputError(
                f"The text encoder {name} could not be loaded. Check its name and your connection, or use "
                "tf-idf, which needs no download."
            ) from error
        raise EncoderUnavailable(
            f"The image encoder {name} could not be loaded. Check its name and your connection, or give a "
            "folder with its config.json, preprocessor_config.json and safetensors. Or train a CNN from "
            "scratch, which needs no download (the setting network=cnn)."
        ) from error
    return pooled.eval().to(target)
