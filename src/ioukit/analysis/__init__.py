"""Questions that are put to results: which model is better, and what changed over time."""
