import pandas as pd
import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.io import text_sets
from pu_core.io.sources import read_path, read_uploads
from tests.problems import messages
from tests.shapes import bars, saved, written, zipped

LETTER = "Grüße aus Köln, schöne Straße.\nÜber die Gebühr möchte ich sprechen."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_reads_the_same_however_it_was_saved(encoding):
    files = {"mail/a.TXT": LETTER.replace("\n", "\r\n").encode(encoding), "mail/b.md": b"plain"}
    assert read_uploads([("mail.zip", zipped(files))]).cells["text"].tolist() == [LETTER, "plain"]


def test_a_folder_a_zip_and_uploads_agree_and_name_what_they_skip(tmp_path, monkeypatch):
    monkeypatch.setattr(text_sets, "MAX_TEXT_BYTES", 100)
    files = {"a.txt": b"one", "b.txt": b"two", "empty.txt": b" ", "long.txt": b"x" * 101}
    tables = [
        read_path(written(tmp_path / "set", files | {".DS_Store": b"x"})),
        read_uploads([("set.zip", zipped(files))]),
        read_uploads(list(files.items())),
    ]
    for table in tables:
        assert table.cells[["file", "text"]].to_numpy().tolist() == [["a.txt", "one"], ["b.txt", "two"]]
        assert [each.partition(": ")[0] for each in table.skipped] == ["empty.txt", "long.txt"]
    with pytest.raises(InputError, match="No text in"):
        read_uploads([("set.zip", zipped({"empty.txt": b"", "too.txt": b""}))])


def test_images_with_a_readme_stay_images_and_a_lone_text_file_a_table():
    files = {"a.png": saved(bars(1)[0][0]), "README.md": b"x", "a.txt": b"a caption"}
    assert "picture" in read_uploads([("set.zip", zipped(files))]).cells
    assert read_uploads([("t.txt", b"a,b\n1,2\n")]).cells.columns.tolist() == ["a", "b"]


@pytest.mark.parametrize("command", ["train all", "train all/unlabeled --positives all/positive"])
def test_folders_of_texts_train_and_score(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, s, truth = messages(160)
    names = [f"{'positive' if known else 'unlabeled'}/my note no {n} of 160.txt" for n, known in enumerate(s)]
    written(tmp_path / "all", dict(zip(names, table["note"].str.encode("utf-8"), strict=True)))
    assert not main(
        [*command.split(), *["--out", "m.pumodel", "--method", "elkan-noto", "--set", "model=linear"]]
    )
    assert not main(["score", "m.pumodel", "all", "--out", "s.csv", "--reasons", "1"])
    best = pd.read_csv("s.csv").nlargest(20, "score")
    assert pd.Series(truth, names)[best["file"]].all()
    assert best["reason 1"].str.contains("refund|lawyer").all()
