"""The `gzsl` command."""

from gzsl_keras.cli import gzsl
from trainers import load_benchmark


def main() -> None:
    gzsl.main(load_benchmark)


if __name__ == "__main__":
    main()
