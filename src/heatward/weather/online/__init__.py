"""Weather for any place, from Open-Meteo."""
