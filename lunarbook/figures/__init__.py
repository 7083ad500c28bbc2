"""The figures of the book. Each function returns a Matplotlib figure."""
