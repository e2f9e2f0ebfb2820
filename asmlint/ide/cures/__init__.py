"""Carry out a cure for bank conflicts that is only a change of constants."""
