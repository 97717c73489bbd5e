"""The base of every stored record and printed result."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from pu_core.files import Json, write_json


class Record(BaseModel):
    """A frozen JSON object. Its fields are its keys, so changing a stored one needs a new format.

    >>> class Span(Record):
    ...     ends: tuple[float, float] | None
    >>> Span.read('{"ends": [0.1, 2]}')
    Span(ends=(0.1, 2.0))
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def read(cls, stored: bytes | str | Json) -> Self:
        """Anything that does not fit raises ValueError."""
        try:
            fields = cls.upgraded(dict(stored if isinstance(stored, dict) else json.loads(stored)))
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"it is no {cls.__name__}") from error
        # A file's name may hold bytes that are no text, which pydantic refuses.
        content = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        return cls.model_validate_json(content, strict=True)

    @classmethod
    def upgraded(cls, stored: Json) -> Json:
        """What an earlier format stored, as today's has it."""
        return stored

    def to_json(self) -> Json:
        return self.model_dump(warnings=False)

    def save(self, path: Path) -> None:
        write_json(path, self.to_json())
