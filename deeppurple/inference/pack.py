"""A chess model as one file: a zip of its nets' folders, which is unpacked once into the cache."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from deeppurple.errors import ModelError
from deeppurple.files import atomic, check_format, read_bytes, write_bytes
from deeppurple.inference.card import CARD, MAX_MODEL_BYTES, open_card, verified_bytes
from deeppurple.places import cache_folder

PACK_FORMAT = 1
PACKED_NETS = "policy", "value", "tactician", "playing", "predictor"
_LABEL = "pack.json"
# Nothing else is ever unpacked, so no name can lead out of the folder.
_MEMBER = re.compile(
    f"({'|'.join(PACKED_NETS)})/"
    r"(card\.json|(model|book)\.[a-z]{1,8}|metrics(-[0-9]{1,4})?\.jsonl)"
)
_MOST_MEMBERS, _MOST_EXPANSION, _MOST_LABEL_BYTES = 256, 100, 4096
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # zipfile expands the others without bound.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def write_pack(path: Path, nets: Mapping[str, Path]) -> None:
    """Each net goes in under its name, with the files that its card lists, and its logs."""
    members = {}
    for net, folder in nets.items():
        card = open_card(folder)
        for name in (CARD, *card["sha256"], *(log.name for log in folder.glob("metrics*.jsonl"))):
            member = f"{net}/{name}"
            if _MEMBER.fullmatch(member):
                members[member] = (
                    verified_bytes(folder, card, name)
                    if name in card["sha256"]
                    else read_bytes(folder / name, MAX_MODEL_BYTES, ModelError)
                )
            elif name in card["sha256"]:
                raise ModelError(f"{folder / CARD}: lists {name!r}, which is no file of a model")
    if sum(map(len, members.values())) > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: the model is larger than the 1 GB that a pack may hold")
    members[_LABEL] = json.dumps({"format": PACK_FORMAT}).encode()
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for member, content in sorted(members.items()):
            # Undated, so that the same model always makes the same file.
            archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)


def is_pack(path: Path) -> bool:
    """Return whether the file begins as a zip does. An engine's executable does not; a cut pack
    does."""
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError:
        return False


def unpack(path: Path) -> Path:
    """Unpack the file into the cache, and return the model's folder."""
    content = read_bytes(path, MAX_MODEL_BYTES, ModelError)
    # Named after the file, since messages about a net name its folder.
    folder = cache_folder() / "packs" / hashlib.sha256(content).hexdigest()[:16] / path.name
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in _checked_members(path, archive, len(content)):
                with archive.open(member) as packed:
                    whole = packed.read(member.file_size)
                target = folder / member.filename
                if not (target.is_file() and target.read_bytes() == whole):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    write_bytes(target, whole)
    except _DAMAGE as cause:
        raise ModelError(f"{path}: cut short, corrupt or not a packed model: {cause}") from cause
    return folder


def _checked_members(path: Path, archive: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    """Return the nets' files, once the zip's own list has shown that unpacking them is safe."""
    members = archive.infolist()
    if _LABEL not in archive.namelist():
        raise ModelError(f"{path}: not made by `deeppurple pack`; unzip it and give the folder")
    if len(members) > _MOST_MEMBERS:
        raise ModelError(f"{path}: holds more than {_MOST_MEMBERS} files")
    if sum(member.file_size for member in members) > min(MAX_MODEL_BYTES, _MOST_EXPANSION * size):
        raise ModelError(f"{path}: unpacks to more than 1 GB, or {_MOST_EXPANSION} times its size")
    if any(member.compress_type not in _METHODS for member in members):
        raise ModelError(f"{path}: is compressed by another method than deflate")
    with archive.open(_LABEL) as file:
        label = json.loads(file.read(_MOST_LABEL_BYTES))
    version = label.get("format") if isinstance(label, dict) else None
    check_format(path, version, PACK_FORMAT, ModelError)
    members = [member for member in members if member.filename != _LABEL]
    for member in members:
        if not _MEMBER.fullmatch(member.filename):
            raise ModelError(f"{path}: holds {member.filename[:80]!r}, which is no file of a model")
    if not members:
        raise ModelError(f"{path}: holds no net")
    return members
