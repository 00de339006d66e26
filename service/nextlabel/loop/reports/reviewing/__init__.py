"""The labels that need a second look: finding them, ordering them and sharing them out."""
