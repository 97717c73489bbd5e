"""Where the product's own files are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def dashboard_folder() -> Path:
    """The folder that holds app.py, pages/ and sample_data/."""
    bundled = PACKAGE / "_bundled"
    return bundled if bundled.is_dir() else PACKAGE.parent
