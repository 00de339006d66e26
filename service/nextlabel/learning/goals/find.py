"""`find`: having people see most of the corpus's documents of one class."""

from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Goal, Project, Stopping


class Find(Goal):
    kind = "find"
    has_target = True
    level_name = "recall"
    usual_level = 0.95
    strategy = "relevant"
    audit_share = 0
    is_about_corpus = True

    def assess(self, project: Project, min_gain: float) -> Assessment:
        if project.is_exhausted:
            return Assessment(EXHAUSTED)
        return Assessment(Stopping("continue", "Some documents are still unread."))
