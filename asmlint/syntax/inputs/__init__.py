"""Input that is not plain assembly: listings, encoded words, bundles and other languages."""
