"""How happy or unhappy each sentence is, and what that says of its topics."""
