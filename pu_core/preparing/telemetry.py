"""The switches of the libraries that would report their use to their makers."""

import os

SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime
    "HF_HUB_DISABLE_TELEMETRY": "1",  # huggingface-hub, transformers and kernels
    "HF_XET_TELEMETRY_ENABLED": "0",  # the hub's downloader
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
}


def switch_off() -> None:
    """A library reads its switch as it loads. Child processes inherit them."""
    os.environ.update(SWITCHES)
