"""Command lines. Nothing here imports TensorFlow before the flags are parsed."""
