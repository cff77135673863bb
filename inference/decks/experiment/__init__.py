"""The deck paper's experiment: fifteen networks, and our methods, on a bridge left out."""
