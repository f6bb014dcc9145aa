"""Trains DCN."""

from gzsl_keras.cli.train import main
from trainers import load_benchmark

if __name__ == "__main__":
    main("dcn", "dcn", load_benchmark)
