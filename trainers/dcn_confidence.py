"""Draws DCN's confidence with and without its temperature."""

from gzsl_keras.cli.confidence import main
from trainers import load_benchmark

if __name__ == "__main__":
    main(load_benchmark)
