"""Keras models and layers that the methods are built from."""
