"""What an agent is told and may do: the memory block, instruction files, and its powers.

Hooks import `wording`, `briefing` and `instructions`, which therefore need little but the standard
library.
"""
