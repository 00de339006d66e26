"""Changing documents that are stored already, with a warning where labels change their role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Document, State


@dataclass(frozen=True, slots=True)
class DocumentChange:
    """None leaves a field as it is."""

    id: str
    selectable: bool | None = None
    meta: dict[str, Any] | None = None  # a JSON Merge Patch

    def applied_to(self, document: Document) -> Document:
        if self.selectable is not None:
            document = msgspec.structs.replace(document, selectable=self.selectable)
        meta = merge_patch(document.meta, self.meta or {})
        if meta or document.meta:
            document = msgspec.structs.replace(document, meta=meta or None)
        return document


@dataclass(frozen=True)
class Update:
    changed: int
    warnings: list[str]


def merge_patch(target: object, patch: Mapping[str, Any]) -> dict[str, Any]:
    """RFC 7396: objects are merged, null removes a field, and any other value replaces it."""
    merged = dict(target) if isinstance(target, dict) else {}
    for field, value in patch.items():
        if value is None:
            merged.pop(field, None)
        elif isinstance(value, dict):
            merged[field] = merge_patch(merged.get(field), value)
        else:
            merged[field] = value
    return merged


def store(
    service: Service, edit: Edit, before: Mapping[int, Document], after: Mapping[int, Document]
) -> Update:
    """Write the documents that differ, as a step of `edit`. Both are by serial number."""
    changed = {serial: new for serial, new in after.items() if differ(before[serial], new)}
    edit.update_documents(changed)
    moved = [s for s, new in changed.items() if new.selectable != before[s].selectable]
    if not moved:
        return Update(len(changed), [])
    is_labelled = service.truth.states(edit.corpus).of(np.array(moved)).mask(State.LABELLED)
    labelled = [changed[serial] for serial in compress(moved, is_labelled)]
    return Update(len(changed), _warnings(edit.corpus.name, labelled))


def differ(old: Document, new: Document) -> bool:
    """To Python, true equals 1. In JSON it does not."""
    if old != new:
        return True
    return old.meta is not new.meta and _as_json(old.meta) != _as_json(new.meta)


def _as_json(meta: object) -> bytes:
    return msgspec.json.encode(meta, order="sorted")


def _warnings(name: str, moved: Sequence[Document]) -> list[str]:
    """For labelled documents whose `selectable` has just changed."""
    undo = f"To undo this, send their ids to PATCH /corpora/{name}/documents with"
    warnings = []
    if n_held_out := sum(not document.selectable for document in moved):
        warnings.append(
            f"{_labels(n_held_out)} moved from training to the test set. The model no longer "
            "learns from labels there, and its accuracy is measured on them. "
            f'{undo} "selectable": true. To label only part of a corpus, filter with `where`.'
        )
    if n_released := len(moved) - n_held_out:
        warnings.append(
            f"{_labels(n_released)} moved from the test set to training. They no longer count as "
            "a test, so the accuracy may not be comparable with earlier figures. "
            f'{undo} "selectable": false.'
        )
    return warnings


def _labels(n: int) -> str:
    return "1 label" if n == 1 else f"{n:,} labels"
