"""The lessons' exercises. `lesson01` and its siblings each hold one lesson's solutions, hints and checks."""

from .source import show_source
from .yours import Yours

__all__ = ["Yours", "show_source"]
