"""Pictures of single cases, and their error maps."""
