"""The audit trail: who changed what, and who signed in."""
