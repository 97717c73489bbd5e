"""pu-studio export"""

import argparse

from pu_core.errors import InputError, listing
from pu_core.export.model_file import load_model
from pu_core.export.onnx_folder import export_onnx
from pu_core.files import write_folder


def main(arguments: argparse.Namespace) -> None:
    files, gap = export_onnx(load_model(arguments.model))
    taken = [name for name in files if (arguments.onnx / name).exists()]
    if taken and "model.onnx" not in taken:  # an earlier export may be replaced
        raise InputError(
            f"{arguments.onnx} has {listing(taken)} already, which would be lost. Name a new folder."
        )
    write_folder(arguments.onnx, files)
    print(f"Saved {arguments.onnx}. On trial rows its scores match the model's to {gap:.0e}.\n")
    print(files["README.txt"].decode())
