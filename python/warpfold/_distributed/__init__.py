"""What is behind warpfold.distributed."""
