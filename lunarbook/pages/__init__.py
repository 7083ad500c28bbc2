"""What the chapters share: set-up, sentences, tables and the style of figures."""
