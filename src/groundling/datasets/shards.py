"""WebDataset shards, read in place: only headers and captions are read here."""

import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from groundling.datasets.columns import Columns
from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.folders import caption_lines, is_shown, whole_examples
from groundling.datasets.rows import NO_FILE, cell_texts
from groundling.errors import GroundlingError
from groundling.files import printable
from groundling.media.clips import MEDIA_SUFFIXES, is_clip
from groundling.media.text_files import MAX_FILE_LENGTH, decode_text

MAX_SHARDS = 1_000_000


def expand_range(pattern: Path) -> list[Path]:
    """The shards that a name such as `train-{000..099}.tar` stands for; [] for any other name."""
    found = re.fullmatch(r"(.*)\{(\d{1,18})\.\.(\d{1,18})\}(.*\.tar)", pattern.name)
    if not found:
        return []
    before, first, last, after = found.groups()
    if not 0 <= int(last) - int(first) < MAX_SHARDS:
        raise GroundlingError(f"{pattern} must count upwards, over at most {MAX_SHARDS:,} shards.")
    numbers = range(int(first), int(last) + 1)
    return [pattern.with_name(f"{before}{number:0{len(first)}}{after}") for number in numbers]


def shard_examples(
    shard: Path, name: str, columns: Columns, need_text: bool
) -> Iterator[Example | Skipped]:
    """The photos of one shard. Of a damaged shard, those before the damage."""
    if not shard.is_file():
        yield Skipped(name, NO_FILE)
        return
    try:
        with tarfile.open(shard, "r:") as archive:
            members, whole = _members(archive, shard)
            for inner, member in members.items():
                if PurePosixPath(inner).suffix.lower() not in MEDIA_SUFFIXES:
                    continue
                where = member.offset_data, member.size
                source = SourceFile(shard, f"{name}/{printable(inner)}", member=where)
                try:
                    if is_clip(inner):
                        raise ValueError("clips are not read from shards; unpack them")
                    texts = _captions(archive, members, inner, columns)
                except (ValueError, RecursionError, GroundlingError) as error:
                    yield Skipped(source.name, str(error))
                else:
                    yield from whole_examples(source, texts, need_text)
    except (tarfile.TarError, ValueError):
        yield Skipped(name, "it is not an uncompressed tar file")
    except OSError as error:
        yield Skipped(name, str(error.strerror))
    else:
        if not whole:
            yield Skipped(name, "it is cut short or damaged; what came before that was read")


def _members(archive: tarfile.TarFile, shard: Path) -> tuple[dict[str, tarfile.TarInfo], bool]:
    """The ordinary files by name, and whether the archive ends as it should."""
    members: dict[str, tarfile.TarInfo] = {}
    size = shard.stat().st_size
    try:
        for member in archive:
            if not 0 <= member.size <= size - member.offset_data:
                return members, False
            path = PurePosixPath(member.name)
            if member.isreg() and not member.issparse() and all(map(is_shown, path.parts)):
                members[str(path).lstrip("/")] = member
    except tarfile.TarError:
        return members, False
    # tarfile stops at a damaged header as quietly as at the true end, which is a block of zeros.
    with shard.open("rb") as file:
        file.seek(archive.offset)
        return members, file.read(tarfile.BLOCKSIZE) == bytes(tarfile.BLOCKSIZE)


def _captions(
    archive: tarfile.TarFile, members: dict[str, tarfile.TarInfo], photo: str, columns: Columns
) -> list[str]:
    # WebDataset's key ends at a name's first dot, but names often have dots of their own.
    folder, slash, base = photo.rpartition("/")
    for key in (base.rpartition(".")[0], base.partition(".")[0]):
        for suffix in (".json",) if columns.text else (".txt", ".json"):
            member = members.get(folder + slash + key + suffix)
            if member is None or (file := archive.extractfile(member)) is None:
                continue
            if member.size > MAX_FILE_LENGTH:
                raise ValueError(f"its caption is past the limit of {MAX_FILE_LENGTH:,} bytes")
            content = decode_text(file.read(), member.name)
            if suffix == ".txt":
                return caption_lines(content)
            record = json.loads(content)
            record = record if isinstance(record, dict) else {}
            cells = columns.locate(list(record), member.name).cells(list(record.values()))
            return cell_texts(cells.get("text"))
    return []
