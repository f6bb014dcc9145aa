"""What people look at: terminal tables, plots, TensorBoard and the HTML report."""
