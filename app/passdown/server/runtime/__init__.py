"""What every feature needs of a running node. It knows no feature."""
