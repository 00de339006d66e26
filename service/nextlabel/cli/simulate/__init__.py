"""`nextlabel simulate`. `command` reads the flags, and calls the other modules in turn."""
