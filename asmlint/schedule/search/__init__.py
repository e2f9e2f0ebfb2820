"""The `search` policy: the order and the waits that give a loop the fewest modelled cycles."""
