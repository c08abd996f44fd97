"""How good the warnings were."""
