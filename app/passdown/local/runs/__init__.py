"""Recorded runs on this machine: the files, the command, and the records that wait to be sent."""
