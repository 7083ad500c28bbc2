"""Figures, tables and sentences that a chapter shows more than once, or shares with another."""
