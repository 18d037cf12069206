"""Results on disk, found by the image's content and the engine's settings."""

import hashlib
import json
import os
from importlib import metadata
from pathlib import Path
from typing import Any

import platformdirs

from evenhand.files import StrPath, replacing

FORMAT = 1
VARIABLE = "EVENHAND_IMAGE_CACHE"


def cache_folder(cache: bool | StrPath | None) -> Path | None:
    """The folder that `cache=` means. `True` leaves the choice to the environment."""
    if cache is not True:
        return Path(cache).absolute() if cache else None
    chosen = os.environ.get(VARIABLE, "")
    if chosen.lower() in ("off", "none", "no", "false", "0"):
        return None
    if chosen:
        return Path(chosen).absolute()
    return platformdirs.user_cache_path("evenhand", appauthor=False) / "images"


class Cache:
    """One small JSON file for each image and engine, so that processes can share a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / f"v{FORMAT}"
        # These two decide which pixels an engine is given.
        self._versions = [metadata.version("evenhand"), metadata.version("pillow")]

    def get(self, *key: str) -> Any:
        """What was stored, or `None` if it is absent or damaged."""
        try:
            return json.loads(self._file(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, value: Any, *key: str) -> None:
        file = self._file(key)
        # The entries hold the text of users' images.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(file) as draft:
            draft.chmod(0o600)
            draft.write_text(json.dumps(value), encoding="ascii")

    def _file(self, key: tuple[str, ...]) -> Path:
        name = hashlib.sha256(json.dumps([*self._versions, *key]).encode()).hexdigest()
        return self.folder / name[:2] / f"{name[2:]}.json"
