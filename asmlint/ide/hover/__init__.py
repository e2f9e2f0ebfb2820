"""What to say of the text under the cursor."""
