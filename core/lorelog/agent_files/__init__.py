"""What Claude Code, Codex and Gemini CLI hold privately: their memories and their transcripts.

Memories become personal entries, and transcripts yield drafts only. Start with `holdings`.

holdings      finds what is new for one repository, and takes it in
project       whether a folder that an agent names is in that repository
found         what a search of an agent's folder gives, and the steps of a transcript
claude_code   where that agent keeps its files, and how they are read; so too `codex` and `gemini`
lines         streams the records of a transcript
review        puts transcripts through the lessons and the extraction
"""

from lorelog.agent_files.holdings import Holdings, Taken

__all__ = ["Holdings", "Taken"]
