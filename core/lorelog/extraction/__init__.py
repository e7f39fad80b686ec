"""Finds lasting facts in what a user types to an agent, and suggests them as memories.

The prompts come from `sessions`, which keeps them until this package has read them. Start with
`extraction`, which runs an extractor over those prompts, and `suggestions`, which stores its facts.

facts              what an extractor finds
extractor          the protocol, and the choice between `builtin` and `remote`
builtin            needs no model: it looks for the `cues`, whose words are in `vocabulary`
scanning           what a cue is, and the loop that tries cues at the start of each of the `clauses`
negative_patterns  what vetoes a match, such as "for now" or a question
remote             asks a model at an endpoint
project            reads a turn of a team's chat, and finds facts about the project too
"""
