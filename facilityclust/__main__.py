"""`python -m facilityclust`."""

from facilityclust.cli import main

main()
