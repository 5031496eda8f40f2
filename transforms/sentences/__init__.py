"""From messages to sentences, and to the statements that are judged."""
