"""Where the product's own files are, in a checkout and in an installed wheel, and where the user's are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def home() -> Path:
    """The workspace's folder."""
    from platformdirs import user_data_path

    folder = os.environ.get("PU_STUDIO_HOME") or user_data_path("pu-studio", appauthor=False)
    return Path(folder).expanduser().resolve()


def dashboard_folder() -> Path:
    """The folder that holds app.py, pages/ and sample_data/."""
    bundled = PACKAGE / "_bundled"
    return bundled if bundled.is_dir() else PACKAGE.parent
