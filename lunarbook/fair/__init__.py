"""The claim, tested fairly."""
