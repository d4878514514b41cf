"""One module a topic. The command finds each by itself, and runs its ``@benchmark`` functions."""
