"""How operations spread through a large network: the real protocol, in the simulator.

cases        what is simulated, and what is found
crowd        a team of any size, made without a thousand invites
shortcuts    what is computed once instead of on every node, with the same outcome
trail        every delivery, and every byte sent
simulation   one case, from the first connection to the last check
report       the table and the plots
"""
