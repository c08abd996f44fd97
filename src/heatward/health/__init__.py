"""Level thresholds from a region's own health counts, by a distributed-lag non-linear model."""
