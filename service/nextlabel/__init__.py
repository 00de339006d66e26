"""A REST service that tells labelling tools which texts to label next."""

__version__ = "0.2.0"
