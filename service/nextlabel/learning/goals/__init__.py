"""What a project is for. The registry of goals feeds validation and everything that follows one."""

from nextlabel.learning.goals.base import Assessment, Criteria, Goal, Stopping
from nextlabel.learning.goals.classify import Classify
from nextlabel.learning.goals.complete import Complete
from nextlabel.learning.goals.detect import Detect
from nextlabel.learning.goals.find import Find
from nextlabel.learning.goals.project import Project

__all__ = ["GOALS", "Assessment", "Criteria", "Goal", "Project", "Stopping"]

GOALS: dict[str, type[Goal]] = {goal.kind: goal for goal in (Classify, Detect, Find, Complete)}
