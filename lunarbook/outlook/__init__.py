"""The rainfall outlook: its model, its chances, and the hindcast that says how far to trust it."""

from lunarbook.outlook.indices import load_indices
from lunarbook.outlook.products import as_of, make_outlook
from lunarbook.outlook.text import outlook_text
from lunarbook.outlook.verification import verify

__all__ = ["as_of", "load_indices", "make_outlook", "outlook_text", "verify"]
