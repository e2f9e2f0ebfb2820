"""Give asmlint's readers broken input, and see that they neither crash, hang nor pass it."""
