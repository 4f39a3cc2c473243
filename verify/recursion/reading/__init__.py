"""From a file as people write it to a `System`."""
