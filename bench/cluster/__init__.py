"""How fast real services on one machine come into step, and what they cost while idle.

figures      what is asked for, and what is found
members      a home, its `lorelog serve`, and a `Memory` on it in this process
team         the members of one run, all that they wrote, and the check of that
trials       catch-up, write to visible, forget, partition, many writers
baseline     the least that a replicated durable write can cost
idle         services with nothing to do
contest      all of it, in order
report       the tables and the plots
"""
