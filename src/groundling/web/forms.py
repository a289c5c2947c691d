"""Uploads and their fields, read within a size limit and gone when the answer is."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import IO, TypeVar

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from groundling.errors import GroundlingError
from groundling.media.addresses import MAX_MEGABYTES

Value = TypeVar("Value")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Form:
    """One uploaded file and the fields that came with it."""

    file: IO[bytes]
    file_name: str  # for messages only: it never becomes part of a path
    fields: FormData

    def text(self) -> str:
        if not isinstance(text := self.fields.get("text"), str):
            raise GroundlingError("The field 'text' is missing. Say what to find.")
        return text

    def threshold(self) -> float | None:
        return self._optional("threshold", float, "a number from 0 to 1")

    def top_k(self) -> int | None:
        return self._optional("top_k", int, "a whole number")

    def flag(self, name: str) -> bool:
        return bool(self._optional(name, lambda word: _FLAGS[word.lower()], "true or false"))

    def _optional(self, name: str, convert: Callable[[str], Value], kind: str) -> Value | None:
        try:
            return convert(str(self.fields[name])) if name in self.fields else None
        except (ValueError, KeyError):
            raise GroundlingError(f"The field '{name}' must be {kind}.") from None


@asynccontextmanager
async def read_form(request: Request, kind: str, names: Collection[str]) -> AsyncIterator[Form]:
    """The file in the field `kind`, "photo" or "clip", and the fields called `names`."""
    limit = MAX_MEGABYTES[kind]
    limited = within_limit(request, limit, f"The {kind} is past the limit of {limit:,} MB.")
    async with limited.form(max_files=1, max_fields=16) as fields:
        upload = fields.get(kind)
        if not isinstance(upload, UploadFile):
            raise GroundlingError(f"Send a file in the field '{kind}', as in curl -F {kind}=@FILE.")
        given = [name for name, _ in fields.multi_items()] + list(request.query_params)
        for name in given:
            # Ignoring one would answer another question than the one that was asked.
            if name not in (kind, *names) or given.count(name) > 1 or name not in fields:
                known = ", ".join([kind, *names])
                raise GroundlingError(f"Unexpected {name!r}. The form takes one each of: {known}.")
        yield Form(upload.file, upload.filename or f"the {kind}", fields)


def within_limit(request: Request, megabytes: int, refusal: str) -> Request:
    """The same request, refused once its body is known to be too long.

    Starlette's own `max_body_size` does not say what the limit is.
    """
    limit, received = megabytes * 10**6, 0
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(413, refusal)

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))  # a chunked body declares no length
        if received > limit:
            raise HTTPException(413, refusal)
        return message

    return Request(request.scope, receive)
