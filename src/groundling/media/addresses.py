"""Photos and clips at an http(s) address."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Literal, TypeGuard

from groundling.errors import UnreadableError, first_line

if TYPE_CHECKING:
    import httpx2

MAX_MEGABYTES = {"photo": 500, "clip": 8_000}  # of one download or upload
MAX_REDIRECTS = 10
TIMEOUT = 30  # seconds without a byte


def is_address(name: object) -> TypeGuard[str]:
    """Only a `str` can be one. Datasets and the server use `Path`s, so they never download."""
    return isinstance(name, str) and name[:8].lower().startswith(("http://", "https://"))


def file_of(name: str | PathLike) -> Path:
    """A path as it is, or the file's name in an address: `a.jpg` in `http://host/a.jpg?w=9`."""
    if is_address(name):
        return Path(re.split("[?#]", name)[0].rstrip("/").rpartition("/")[2])
    return name if isinstance(name, Path) else Path(name)


def download(address: str, kind: Literal["photo", "clip"], file: IO[bytes]) -> None:
    """Write what is at `address` to `file`, unless it is past the limit for its kind."""
    import httpx2

    try:
        with httpx2.Client(timeout=TIMEOUT, headers={"User-Agent": "groundling"}) as client:
            url = httpx2.URL(address)
            # httpx2's own `follow_redirects` would read the body of each redirect, without a limit.
            for _ in range(MAX_REDIRECTS + 1):
                with client.stream("GET", url) as response:
                    if not response.next_request:
                        return _save(response, MAX_MEGABYTES[kind], file)
                    url = response.next_request.url
        raise ValueError("it redirects too many times")
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = first_line(error).rstrip(".")
        raise UnreadableError(f"Cannot read {address}: {cause}.") from error


def _save(response: "httpx2.Response", megabytes: int, file: IO[bytes]) -> None:
    if not response.is_success:
        raise ValueError(f"the server answers {response.status_code} {response.reason_phrase}")
    if response.headers.get("content-type", "").startswith("text/html"):
        raise ValueError("it is a web page; give the address of the photo or clip itself")
    too_large = ValueError(f"it is past the limit of {megabytes:,} MB")
    if int(response.headers.get("content-length", 0)) > megabytes * 10**6:
        raise too_large
    for chunk in response.iter_bytes():  # a server need not declare the length
        file.write(chunk)
        if file.tell() > megabytes * 10**6:
            raise too_large


@contextmanager
def local_clip(clip: str | PathLike) -> Iterator[Path]:
    """A clip's path. A decoder must seek, so an address is downloaded to a temporary file."""
    if not is_address(clip):
        yield Path(clip)
        return
    with TemporaryDirectory(prefix="groundling-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "clip")
        with path.open("wb") as file:
            download(clip, "clip", file)
        try:
            yield path
        except UnreadableError as error:
            raise UnreadableError(str(error).replace(str(path), clip)) from error
