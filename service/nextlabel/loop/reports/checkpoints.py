"""Checkpoints: the sets of labels for which the costly fits behind a report are made.

A report takes a dozen fits, and one more label hardly changes it. So in a large project the newest
few labels are left out of those fits, until there are enough to make a new checkpoint.

Nothing is recorded. A checkpoint follows from the stored labels and their times, and what is worked
out for it is cached under a digest of all its inputs. So replicas agree whatever each has served,
and any change but a new label takes effect at once.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

import numpy as np

from nextlabel.learning import Labels, Model
from nextlabel.learning.arrays import Floats, Ints, Mask, mask
from nextlabel.learning.goals import Project
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.models.model import ModelCache
from nextlabel.loop.models import projects, snapshots
from nextlabel.loop.models.fits import Fit
from nextlabel.loop.models.set_points import doubling_step
from nextlabel.loop.models.shared_cache import SharedCache, digest
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.models.teaching import TeacherVersion
from nextlabel.loop.service import Service

FEWEST_LABELS = 512  # a smaller project's reports use every label
_STEPS_A_DOUBLING = 32  # so under a thirty-second of the labels are ever left out


@dataclass(frozen=True)
class Lag:
    """Which labels of the current version a report's fits have."""

    labels: int
    left_out: int
    until: datetime  # when the last of the `labels` was given


def included(times: Floats) -> Mask:
    """(labels,): which are in the latest checkpoint, from when each was given.

    There is one at each multiple of a step, which doubles as the labels do. It takes in the whole
    request that reached it, so a batch of a step or more is never left out.
    """
    n = len(times)
    if n < FEWEST_LABELS:
        return np.ones(n, bool)
    step = doubling_step(n, _STEPS_A_DOUBLING)
    is_included: Mask = times <= np.sort(times)[n // step * step - 1]
    return is_included


@dataclass(frozen=True)
class Checkpoint:
    service: Service
    snapshot: Snapshot  # the current one
    positions: Ints  # of the checkpoint's labels, among the snapshot's
    newer: Ints  # of the others

    @classmethod
    def of(cls, service: Service, snapshot: Snapshot) -> Self:
        is_included = included(snapshot.fit.times)
        return cls(service, snapshot, np.flatnonzero(is_included), np.flatnonzero(~is_included))

    @property
    def labels(self) -> Labels:
        return self.snapshot.fit.labels[self.positions]

    @property
    def lag(self) -> Lag | None:
        if not len(self.newer):
            return None
        until = datetime.fromtimestamp(self.snapshot.fit.times[self.positions].max(), UTC)
        return Lag(len(self.positions), len(self.newer), until)

    def cache(self, *inputs: object) -> ModelCache:
        """For what is made from fits to the checkpoint's labels, and from these `inputs`."""
        snapshot, fit = self.snapshot, self.snapshot.fit
        # New fits have the snapshot's teachers, which may have answered more since its own fit.
        teachers = fit.teachers + [TeacherVersion.of(t, fit.corpus) for t in snapshot.teachers]
        basis = digest(fit.corpus, snapshot.build, teachers, fit.words, self.labels, *inputs)
        return SharedCache(self.service.derived, fit.corpus, "checkpoint", basis)

    def rewind(self, current: Project) -> tuple[Snapshot, Project]:
        """What `projects.current` would give if the newer labels had not come yet."""
        service = self.service
        fit = self._fit_without_newer()
        memory = self.cache(
            fit.times,
            fit.held_out.rows,
            fit.held_out.targets,
            fit.is_test,
            fit.is_audit,
            np.packbits(fit.open_rows),
            np.sort(fit.skipped_rows),
        )

        def model_of(name: str, positions: Ints) -> Model:
            def train() -> TrainedClassifier:
                if len(positions) == len(current.times):
                    return current.model.classifier
                return current.refit(positions, current.model.recipe).classifier

            classifier = memory.get_or_compute(name, TrainedClassifier, train)
            labels = current.model.labels[positions]
            return replace(current.model, labels=labels, classifier=classifier, memory=ModelCache())

        model = chooser = replace(model_of("classifier", self.positions), memory=memory)
        if (is_audit := np.isin(fit.labels.rows, fit.held_out.rows)).any():
            chooser = model_of("chooser", self.positions[~is_audit])
        fit = replace(fit, classifier=model.classifier)
        snapshot = replace(self.snapshot, fit=fit, model=model)
        project = replace(
            current,
            model=model,
            refit=snapshots.refitter(service, snapshot),
            design=replace(current.design, chooser=chooser),
            times=fit.times,
            open_rows=fit.open_rows,
        )
        design = projects.part(service, snapshot, project, project.design.scope).design
        return snapshot, replace(project, design=design)

    def _fit_without_newer(self) -> Fit:
        """But still with the current classifier."""
        fit = self.snapshot.fit
        is_newer = mask(fit.labels.rows[self.newer], len(fit.open_rows))
        kept = np.flatnonzero(~is_newer[fit.held_out.rows])
        return replace(
            fit,
            labels=self.labels,
            times=fit.times[self.positions],
            held_out=fit.held_out[kept],
            is_test=fit.is_test[kept],
            is_audit=fit.is_audit[kept],
            open_rows=fit.open_rows | is_newer,
        )
