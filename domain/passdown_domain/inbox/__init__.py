"""What a participant is told: notices, and how far each has read them."""
