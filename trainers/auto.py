"""Trains several methods and blends those that help."""

from gzsl_keras.cli.train import main
from trainers import load_benchmark

if __name__ == "__main__":
    main("auto", "auto", load_benchmark)
