"""Text files as a table: a row for each, with its name, its folder and its text."""

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.file_sets import FILE, FOLDER, Files, check_count, with_folders
from pu_core.io.tables.delimited import decoded
from pu_core.io.tables.reader import Table

TEXT_COLUMN = "text"
TEXT_SUFFIXES = (".txt", ".md")
MAX_TEXT_BYTES = 5 * 1024**2
MAX_TOTAL_BYTES = 1024**3


def is_text_name(name: str) -> bool:
    return name.lower().endswith(TEXT_SUFFIXES)


def holds_texts(cells: pd.DataFrame) -> bool:
    """Whether a table was made of text files."""
    return cells.columns[:3].tolist() == [FILE, FOLDER, TEXT_COLUMN]


def from_files(files: Files, name: str) -> Table:
    check_count(len(files), name)
    texts = {}
    skipped = []
    total = 0
    for path, opener in files.items():
        try:
            if not is_text_name(path):
                raise InputError("not a text file")
            with opener() as file:
                content = file.read(MAX_TEXT_BYTES + 1)
            total += len(content)
            texts[path] = _text_of(content)
        except (InputError, OSError) as error:
            skipped.append(f"{path}: {getattr(error, 'strerror', None) or error}")
        if total > MAX_TOTAL_BYTES:
            raise InputError(f"{name} holds over 1 GB of text, the limit. Choose a part of it.")
    if not texts:
        raise InputError(f"No text in {name} could be read: {listing(skipped, most=3)}. Check the files.")
    cells = with_folders(list(texts)).assign(**{TEXT_COLUMN: list(texts.values())})
    return Table(name, cells.astype("str"), skipped=tuple(skipped))


def _text_of(content: bytes) -> str:
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"over the limit of {MAX_TEXT_BYTES // 1024**2} MB")
    try:
        text = "\n".join(decoded(content).splitlines()).strip()
    except UnicodeError:
        raise InputError("not text in a known encoding") from None
    if not text or "\0" in text:
        raise InputError("not text" if text else "empty")
    return text
