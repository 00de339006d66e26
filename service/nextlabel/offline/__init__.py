"""A classifier as one file, to predict with no service.

    classifier = offline.load("reviews.npz")
    classifier.predict(["Flimsy, and it leaks."])

This needs only NumPy, SciPy and `regex`, which are all that deploy/offline installs.
"""

from nextlabel.offline.files import load, save
from nextlabel.offline.header import FORMAT, About
from nextlabel.offline.predictor import Predictor

__all__ = ["FORMAT", "About", "Predictor", "load", "save"]
