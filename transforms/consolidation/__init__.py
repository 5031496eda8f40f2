"""From drafts to memories: who they are about, repeats, and changes."""
