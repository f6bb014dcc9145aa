"""Entry points, run as `python -m trainers.NAME`."""
