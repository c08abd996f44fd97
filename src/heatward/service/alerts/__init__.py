"""From issued warnings to the messages that people get."""
