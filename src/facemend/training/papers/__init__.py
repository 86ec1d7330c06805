"""What the recipes of published networks share."""
