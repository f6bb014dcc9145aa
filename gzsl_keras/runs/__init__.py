"""Runs on disk: their folders, and the pipelines that fill them and push their models."""
