import pytest
import tensorflow as tf


@pytest.fixture
def uncompiled():
    """A few steps take far less time than compiling them."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)
