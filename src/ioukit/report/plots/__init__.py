"""The plots, by subject. `ioukit.plots` offers them, and the page draws all that apply."""
