"""What every transport calls."""
