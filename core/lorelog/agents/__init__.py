"""What an agent is told and may do: the memory block, its powers, and its requests.

Hooks import `wording` and `briefing`, which therefore need little but the standard library.
"""
