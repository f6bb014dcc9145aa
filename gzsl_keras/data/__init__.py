"""From files to a `Task`: readers, encoders, and validation folds."""
