"""What maps and portfolios are made of."""
