"""`python -m facemend`, which is what `torchrun -m facemend` starts."""

from facemend.cli.app import main

main()
