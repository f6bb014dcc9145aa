"""Trains several methods on several data sets, and writes the comparison table."""

from gzsl_keras.cli.compare import main

if __name__ == "__main__":
    main("trainers.baseline")
