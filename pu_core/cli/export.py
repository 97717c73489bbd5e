"""pu-studio export"""

import argparse

from pu_core.errors import InputError, listing
from pu_core.export.model_file import load_model
from pu_core.export.onnx_folder import export_onnx
from pu_core.files import write_folder


def main(arguments: argparse.Namespace) -> None:
    files, gap = export_onnx(load_model(arguments.model))
    if not (arguments.onnx / "model.onnx").exists() and (
        taken := [n for n in files if (arguments.onnx / n).exists()]
    ):
        raise InputError(
            f"{arguments.onnx} has {listing(taken)} already, which would be lost. Name a new folder."
        )
    write_folder(arguments.onnx, files)
    print(f"Saved {arguments.onnx}. On trial rows its scores match the model's to {gap:.0e}.\n")
    print(files["README.txt"].decode())
