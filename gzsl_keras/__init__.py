"""Generalized zero-shot learning in TensorFlow and Keras."""

import os

# TensorFlow reads these once, on import. Without the first, it asks a cloud metadata address
# for credentials.
os.environ.setdefault("NO_GCE_CHECK", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
