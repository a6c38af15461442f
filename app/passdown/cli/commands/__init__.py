"""The commands of `passdown`, a module for each subject."""
