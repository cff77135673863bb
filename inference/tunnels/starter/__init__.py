"""The starter model of joints. `python -m inference.tunnels.starter` rebuilds it."""
