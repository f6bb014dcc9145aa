"""Trains the method that `--method` names."""

from gzsl_keras.cli.train import main
from trainers import load_benchmark

if __name__ == "__main__":
    main("baseline", None, load_benchmark)
