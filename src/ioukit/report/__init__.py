"""Plots, pictures of the errors, and the HTML page that holds them."""
