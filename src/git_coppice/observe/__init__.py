"""Batched reads that turn a repository into facts. Nothing here writes to it."""
