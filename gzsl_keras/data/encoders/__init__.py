"""Pretrained encoders, which turn photographs into features and descriptions into semantics."""
