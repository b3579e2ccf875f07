"""`python -m antecede`."""

from antecede.cli import main

main()
