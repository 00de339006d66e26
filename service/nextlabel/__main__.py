from nextlabel.cli import main

main(prog_name="nextlabel")
