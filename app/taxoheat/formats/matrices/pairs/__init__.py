"""The reader of pair lists, which have two ids and a value on each line."""
