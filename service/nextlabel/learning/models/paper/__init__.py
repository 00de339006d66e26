"""The `paper` preset: Wu and Ostendorf's maximum-entropy classifier and label propagation."""

from nextlabel.learning.index.views.terms import Presence
from nextlabel.learning.models.paper import maxent
from nextlabel.learning.models.paper.label_propagation import LabelPropagation
from nextlabel.learning.models.preset import Preset
from nextlabel.learning.task_kinds import SINGLE_LABEL

PRESET = Preset(
    defaults={"stop_words": True, "edge_weight": "binary", "c": 0.15, "alpha": 0.85},
    views=(Presence,),
    usual_min_frequency=4,
    words_only=True,
    compares_by_graph=True,
    trainer=maxent.fit,
    dual_trainer=None,
    fitted_values=maxent.fitted_values,
    propagation=LabelPropagation,
    task_kinds=(SINGLE_LABEL,),
    uses_vectors=False,
    uses_teachers=False,
    uses_hints=False,
    is_calibrated=False,
    is_regression=False,
    has_rounds=True,
)
