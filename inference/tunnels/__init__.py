"""Tunnels: from a lidar scan to a depth map of the lining."""
