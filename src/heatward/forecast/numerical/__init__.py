"""Numerical weather forecasts, corrected by their past errors and fused with the history."""
