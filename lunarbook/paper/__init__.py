"""The paper, reproduced on its own terms."""
