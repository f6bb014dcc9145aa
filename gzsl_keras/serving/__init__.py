"""SavedModels for TF Serving: signatures, version folders and the check before a push."""
