"""The commands, by subject. Only this package uses click."""
