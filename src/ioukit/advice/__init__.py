"""Which metrics suit some reference data, and why."""
