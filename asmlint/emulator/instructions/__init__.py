"""Turn an instruction into a function that carries it out for some waves."""
