"""The context stage: it revises each sentence from the rest of its document."""
