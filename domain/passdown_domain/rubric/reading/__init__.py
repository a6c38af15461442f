"""Reading a text: its layout, its sentences, and the role of each."""
