"""What each operator means, in cases worked out by hand."""
