"""`nextlabel simulate`: replay a labelled file, to see whether active learning would help."""
