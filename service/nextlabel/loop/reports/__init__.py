"""What a lead or a tool takes away: progress, reviews, exports and pre-filled labels."""
