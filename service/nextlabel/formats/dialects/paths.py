"""Label Studio's nested choices and taxonomies, whose answers are paths, into classes."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from nextlabel.formats.sources import Target, loose

Path = tuple[str, ...]

_JOINT = " / "


def chosen(stored: Iterable[Any]) -> list[Path]:
    """A group that is stored beside one of its members is not a choice of its own."""
    paths = [tuple(map(str, each)) if isinstance(each, list) else (str(each),) for each in stored]
    groups = {path[:-1] for path in paths}
    return [path for path in dict.fromkeys(paths) if path and path not in groups]


def classes(paths: Iterable[Path], target: Target) -> dict[Path, str]:
    """As the bridge names them: by the last part, or by the whole path if two end alike.

    A file shows only the paths that were chosen, so the corpus's classes count as paths too.
    """
    whole = {path: _JOINT.join(path) for path in paths}
    known = {loose(name) for name in target.classes if _JOINT in name}
    endings = Counter(loose(path[-1]) for path in whole)
    endings.update(name.rpartition(_JOINT)[2] for name in known)
    return {
        path: name if endings[loose(path[-1])] > 1 or loose(name) in known else path[-1]
        for path, name in whole.items()
    }
