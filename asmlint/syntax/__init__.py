"""Text to statements: comments, labels, symbols, directives and operands."""
