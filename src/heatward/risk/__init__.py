"""From daily weather to heat indices and warning levels."""
