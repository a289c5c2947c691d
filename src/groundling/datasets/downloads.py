"""A dataset's photos and clips at http(s) addresses, kept in the cache once they are fetched."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from groundling.datasets.example import Skipped, SourceFile
from groundling.errors import UnreadableError
from groundling.files import atomic, home, printable
from groundling.media.addresses import download, file_of, is_address
from groundling.media.clips import MEDIA_SUFFIXES, is_clip
from groundling.progress import track
from groundling.streams import MAX_READERS, read_ahead


def downloads_folder() -> Path:
    """It is deleted whole, so its name must be none that a user's own folder could have."""
    return home() / "downloads-v1"


def remote_source(address: str) -> SourceFile:
    """Where `fetch` will put it. Photos are read by content, so any photo's suffix will do."""
    address = printable(address)
    name = re.sub(r"[^\w.-]", "_", file_of(address).name, flags=re.ASCII)[-100:].strip(".")
    name = name if Path(name).suffix.lower() in MEDIA_SUFFIXES else f"{name or 'photo'}.jpg"
    folder = hashlib.sha256(address.encode()).hexdigest()[:32]
    return SourceFile(downloads_folder() / folder / name, address)


def fetch(sources: Iterable[SourceFile]) -> list[Skipped]:
    """Download the remote sources that are not in the cache yet, and list those that fail."""
    remote = {source.name: source.path for source in sources if is_address(source.name)}
    new = [address for address, path in remote.items() if not path.is_file()]

    def save(address: str) -> Skipped | None:
        try:
            with atomic(remote[address]) as draft, draft.open("wb") as file:
                download(address, "clip" if is_clip(address) else "photo", file)
        except UnreadableError as error:
            return Skipped(address, str(error).removeprefix(f"Cannot read {address}: "))
        return None

    failures = track(read_ahead(save, new, 2 * MAX_READERS), "Downloading", len(new))
    return [failure for failure in failures if failure]
