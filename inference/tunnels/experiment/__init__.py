"""The tunnel paper's experiment: six networks, and ours, on tunnels that they have not seen."""
