"""Immutable facts, plans, answers and the one error. Nothing here touches the outside world."""
