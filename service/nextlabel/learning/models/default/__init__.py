"""The `default` preset: ridge regression on several views of a text, then self-training."""

from nextlabel.learning.index.views import Views
from nextlabel.learning.index.views.terms import Presence
from nextlabel.learning.models.default import ridge
from nextlabel.learning.models.default.self_training import SelfTraining
from nextlabel.learning.models.preset import Preset
from nextlabel.learning.task_kinds import ALL_KINDS

PRESET = Preset(
    defaults={"stop_words": False, "edge_weight": "idf", "c": 5.0, "alpha": 0.7},
    views=tuple(kind for kind in Views.kinds() if kind is not Presence),
    usual_min_frequency=2,
    words_only=False,
    compares_by_graph=False,
    trainer=ridge.fit,
    dual_trainer=ridge.fit_duals,
    fitted_values=ridge.fitted_values,
    propagation=SelfTraining,
    task_kinds=ALL_KINDS,
    uses_vectors=True,
    uses_teachers=True,
    uses_hints=True,
    is_calibrated=True,
    is_regression=True,
    has_rounds=False,
)
