"""Waiting for other processes, however slow or busy the machine is."""

import time

PATIENCE_SECONDS = 600  # it only ends a hang, and says nothing about speed


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return value
