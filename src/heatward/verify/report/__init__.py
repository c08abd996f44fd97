"""The backtest report: one HTML page, with its figures as PNG and its numbers as CSV."""
