"""From a site's past to the chance of each level, and the warning to issue."""
