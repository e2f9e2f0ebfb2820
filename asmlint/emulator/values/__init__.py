"""Values, and how the expressions of the semantics compute them."""
