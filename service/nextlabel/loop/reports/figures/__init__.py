"""The parts of the progress report, each in a module of its own."""
