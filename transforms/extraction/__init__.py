"""From sentences to draft memories that stand alone."""
