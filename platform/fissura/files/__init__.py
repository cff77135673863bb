"""The books kept on stored files: which are to go, and when none may."""
