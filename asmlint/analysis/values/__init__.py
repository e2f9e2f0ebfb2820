"""What registers hold, for every input: abstract interpretation, proofs and witnesses."""
