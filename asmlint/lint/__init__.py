"""Run the rules on a text, and trace their findings to the lines that caused them."""
