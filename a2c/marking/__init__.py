"""What a2c.rank needs: finding and naming agents, scoring each apart, and ranking them."""
