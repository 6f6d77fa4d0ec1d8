"""Overlaps and suppression of boxes."""
