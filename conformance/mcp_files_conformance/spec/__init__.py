"""The specifications as data, and the tools that work on them."""

from .catalogue import Requirement, requirement, requirements

__all__ = ["Requirement", "requirement", "requirements"]
