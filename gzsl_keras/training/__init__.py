"""What surrounds a method while it fits: devices, checkpoints, validation and tuning."""
