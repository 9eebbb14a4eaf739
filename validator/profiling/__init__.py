"""What each column holds, how it drifts, and how much of the outcome it gives away."""
