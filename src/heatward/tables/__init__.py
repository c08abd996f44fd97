"""Text tables as people save them, whatever they hold."""
