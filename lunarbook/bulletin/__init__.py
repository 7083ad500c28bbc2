"""A page and a CSV that a climate officer can send out: last month, and the outlook."""
