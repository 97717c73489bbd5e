"""The pu-studio command. Each subcommand gathers its options, calls a job and prints the result."""

import argparse
import gc
import io
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from pu_core.cli.parser import make_parser
from pu_core.errors import InputError
from pu_core.io.databases.addresses import without_passwords
from pu_core.locations import FOLDERS_VARIABLE, LOOPBACK, dashboard_folder

_MODULES = dict.fromkeys(["score", "evaluate", "export", "serve"], "models")
_MODULES |= dict.fromkeys(["list", "lists", "outcomes"], "lists")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0].startswith(("--port", "--host", "--allow-", "--login", "--proxy", "--user-")):
        words.insert(0, "app")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, redirected output cannot hold every letter
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = make_parser().parse_args(words)
        return int(_command(arguments.command)(arguments) or 0)
    except InputError as error:
        print(f"pu-studio: {without_passwords(error.message)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        print(" ".join(["pu-studio: Interrupted.", *map(str, interruption.args)]), file=sys.stderr)
        return 130


def _command(name: str) -> Callable[[argparse.Namespace], int | None]:
    """Each loads only what it needs."""
    if name in ("app", "doctor"):
        return _app if name == "app" else _doctor
    module = _MODULES.get(name, "runs")
    if f"pu_core.cli.{module}" not in sys.modules:
        gc.disable()  # what the libraries make stays for good, and looking through it is slow
        import_module(f"pu_core.cli.{module}")
        gc.freeze()
        gc.set_threshold(700, 10, 100)  # full rounds would take a tenth of the time on a wide table
        gc.enable()
    return getattr(sys.modules[f"pu_core.cli.{module}"], "make_list" if name == "list" else name)


def _doctor(arguments: argparse.Namespace) -> int:
    from pu_core.execution.doctor import Diagnosis

    diagnosis, marks = Diagnosis.make(), {True: "works", False: "FAILED", None: "skipped"}
    if arguments.json:
        print(json.dumps(diagnosis.to_json()))
    else:
        for report in diagnosis.devices:
            print(f"{report.name} ({report.device}): {'usable' if report.usable else 'not usable'}")
            for check in report.checks:
                print(f"  {check.name:<29}{marks[check.passed]:<9}{check.remark}")
        print("", *diagnosis.advice, sep="\n")
    return 0 if any(report.usable for report in diagnosis.devices) else 1


def _app(arguments: argparse.Namespace) -> int:
    from pu_core.login import Login

    if arguments.port is not None and not 0 < arguments.port < 65536:
        raise InputError(f"There is no port {arguments.port}. Give one from 1 to 65535.")
    port = [f"--server.port={arguments.port}"] if arguments.port else []
    app = str(dashboard_folder() / "app.py")
    # As flags these outrank any Streamlit configuration that the user has for other apps.
    flags = [f"--server.address={arguments.host}", "--browser.gatherUsageStats=false", *port]
    login = Login(
        way=arguments.login or "token",
        users=tuple(arguments.allow_user),
        proxies=tuple(arguments.proxy),
        header=arguments.user_header,
    )
    login.check()
    if arguments.login or arguments.host not in LOOPBACK:
        os.environ.update(login.environment())
        flags += [
            "--logger.hideWelcomeMessage=true",  # the dashboard prints its own
            "--server.allowedHosts=*",
            "--server.headless=true",
            f"--browser.serverAddress={arguments.host}",
        ]
    if arguments.allow_folder:
        os.environ[FOLDERS_VARIABLE] = os.pathsep.join(str(path.resolve()) for path in arguments.allow_folder)
    command = [sys.executable, "-m", "streamlit", "run", app, *flags]
    if sys.platform != "win32":
        os.execv(sys.executable, command)  # so that a signal to this process reaches the server
    return subprocess.call(command)
