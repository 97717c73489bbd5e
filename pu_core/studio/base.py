"""What the jobs have in common."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from pu_core.datasets.folders import NamedFolder
from pu_core.errors import InputError
from pu_core.io.databases.addresses import without_passwords
from pu_core.runs.storage import Trash, deleted_by

if TYPE_CHECKING:
    from pu_core.studio.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")
Undo = Callable[[], object]

_FLAG = re.compile(r'"[^"]*"|(?<![\w-])--([a-z][a-z-]*)')  # what is quoted is the user's own


def with_keywords(message: str) -> str:
    """
    >>> with_keywords('Name the times of "--a" (--events-time).')
    'Name the times of "--a" (events_time=).'
    """
    return _FLAG.sub(lambda match: f"{match[1].replace('-', '_')}=" if match[1] else match[0], message)


def public(job: Callable[P, T]) -> Callable[P, T]:
    """A job that users call. Its errors name keywords; a command or a page words `error.message` itself."""

    @wraps(job)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return job(*arguments, **options)
        except InputError as error:
            error.args = (with_keywords(without_passwords(error.message)),)
            if without_passwords(error.message) != error.message:
                raise error from None  # its cause would show the secret
            raise

    return call


@dataclass(frozen=True, repr=False)
class Item:
    """A data set or a run. It is only a handle: whatever it tells is read when it is asked."""

    workspace: "Workspace" = field(compare=False)
    folder: NamedFolder

    @property
    def id(self) -> str:
        return self.folder.id

    @property
    def name(self) -> str:
        return self.folder.name()

    @property
    def noun(self) -> str:
        return self.folder.noun

    @property
    def is_present(self) -> bool:
        return self.folder.is_present()

    @property
    def is_in_trash(self) -> bool:
        return self.folder.exists() and not self.is_present

    def check_present(self) -> None:
        self.folder.check_present()

    def rename(self, name: str) -> None:
        self.folder.rename(name)

    def delete(self) -> None:
        """Move it to the trash. A data set takes its runs along."""
        Trash(self.workspace.storage).put(self.folder, self.workspace.user)

    @property
    def deletion_in_words(self) -> str:
        """When it was moved to the trash, and by whom if that is known."""
        return deleted_by(self.folder)

    def restore(self) -> None:
        Trash(self.workspace.storage).restore(self.folder)
