"""The child processes of `nextlabel serve`, and their supervisor."""
