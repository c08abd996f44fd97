"""Running the drift ensembles on files."""
