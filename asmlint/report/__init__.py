"""The report of estimated cycles and LDS costs, as text, JSON and HTML."""
