"""Trains AN-GZSL."""

from gzsl_keras.cli.train import main
from trainers import load_benchmark

if __name__ == "__main__":
    main("an_gzsl", "an-gzsl", load_benchmark)
