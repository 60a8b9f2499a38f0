"""Files, folders and locks."""
