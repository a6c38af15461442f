"""`passdown-hook`, which coding agents run at their events. The server decides, and words what is said.

It runs at every edit, so it imports none of the client's libraries.
"""
