"""Which memories a profile may hold, and in what order."""
