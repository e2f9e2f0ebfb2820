"""What an editor shows and does, with no knowledge of the protocol."""
