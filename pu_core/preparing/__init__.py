"""How raw cells, pictures and edges become numbers.

An ONNX export carries this package unchanged, under the name `preparing`. So its imports are relative, and it
needs nothing else of PU Studio: only NumPy, pandas, Pillow and ONNX Runtime, with SciPy for a graph and
`tokenizers` for a text encoder.
"""

from . import telemetry

telemetry.switch_off()  # here, so that it precedes every library, in PU Studio and in an export alike
