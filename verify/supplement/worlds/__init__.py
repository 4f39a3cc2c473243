"""Small instances of the algorithm in which every path is enumerated exactly."""
