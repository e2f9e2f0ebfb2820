"""The assembler's directives: macros, conditionals, sections, descriptors and metadata."""
