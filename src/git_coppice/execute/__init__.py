"""The only code that deletes or restores."""
