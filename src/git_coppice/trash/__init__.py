"""The journal, and the record of what it keeps."""
