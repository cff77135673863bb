"""Background work. The Job row is the truth, and a message only wakes a worker."""
