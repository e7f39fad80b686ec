"""How well, and how quickly, Lorelog finds the facts that have gone out of date."""
