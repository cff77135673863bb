"""Who may do what: users, invitations and API tokens."""
