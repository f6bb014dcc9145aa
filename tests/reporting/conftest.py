import warnings

import pytest
import tensorflow as tf


@pytest.fixture
def uncompiled():
    """A few steps take far less time than compiling them."""
    tf.config.run_functions_eagerly(True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*does not apply to tf.data")
        yield
    tf.config.run_functions_eagerly(False)
