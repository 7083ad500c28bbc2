"""The whole study, on many stations."""
