"""How raw cells, pictures and edges become numbers.

An ONNX export carries this package unchanged, under the name `preparing`. So its imports are relative, and it
needs nothing else of PU Studio: only NumPy, pandas, Pillow and ONNX Runtime, with SciPy for a graph and
`tokenizers` for a text encoder.
"""

import os

# These libraries would report their use to their makers. Each reads its switch as it loads, so the switches
# are set here, before any library, in PU Studio and in an export alike. Child processes inherit them.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",  # ONNX Runtime
    HF_HUB_DISABLE_TELEMETRY="1",  # huggingface-hub, transformers and kernels
    HF_XET_TELEMETRY_ENABLED="0",  # the hub's downloader
    STREAMLIT_BROWSER_GATHER_USAGE_STATS="false",
)
