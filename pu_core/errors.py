"""The errors that users are meant to see, and help in wording them."""

from pu_core.preparing.errors import InputError, OpenQuestion, counted, listing

__all__ = ["Diverged", "EncoderUnavailable", "InputError", "OpenQuestion", "counted", "listing"]


class Diverged(InputError):
    """Training's loss is no longer a number."""


class EncoderUnavailable(InputError):
    """A pretrained image encoder could not be loaded, though a network could train without one."""
