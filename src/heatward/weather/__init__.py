"""From files and frames to the daily table."""
