"""The released manual's examples, and ways to run a command."""

import re
import shlex
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from pu_core.cli import main
from pu_core.cli.parser import make_parser

_TEXT = (Path(__file__).parent / "examples.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", _TEXT, re.MULTILINE | re.DOTALL))


def commands(page, program="pu-studio"):
    """What follows the program's name in each of a page's commands."""
    return re.findall(rf"^{program} (.*)", EXAMPLES[page], re.MULTILINE)


def words(line):
    return shlex.split(line, comments=True)


def printed(line):
    """The output of a command, which must succeed."""
    with redirect_stdout(StringIO()) as output:
        assert main(words(line)) == 0, line
    return output.getvalue()


def parsed(line):
    """The arguments of a command, which is not run."""
    return make_parser().parse_args(words(line))
