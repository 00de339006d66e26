"""The targets for speed: nextlabel over HTTP, taking turns with peers in a process of their own."""
