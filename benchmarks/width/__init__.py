"""Every feature, by every way in, on a usual input and on ten times its rows and its classes."""
