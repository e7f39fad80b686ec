"""The commands, by subject. `main` lists them all. Only this package uses click."""
