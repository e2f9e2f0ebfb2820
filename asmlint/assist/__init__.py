"""What an editor shows and does beside the findings. It knows nothing of the protocol."""
