"""A LangGraph agent that remembers each user between conversations.

It needs the `langgraph` package and Lorelog's extra of that name. A rule stands in for the language
model: it stores "TOPIC: FACT", and answers anything else with the fact that fits best.
"""

from tempfile import TemporaryDirectory
from typing import NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from lorelog import Memory
from lorelog.integrations.langgraph import LorelogStore


class Turn(TypedDict):
    user: str
    message: str
    reply: NotRequired[str]


def respond(state: Turn, *, store: BaseStore) -> dict[str, str]:
    namespace = ("users", state["user"])
    topic, _, fact = state["message"].partition(": ")
    if fact:
        store.put(namespace, topic, {"text": fact})
        return {"reply": "I will remember that."}
    found = store.search(namespace, query=state["message"], limit=1)
    return {"reply": found[0].value["text"] if found else "You have not told me."}


def main() -> None:
    with TemporaryDirectory() as home, Memory.open(home) as memory:
        graph = StateGraph(Turn).add_node(respond).add_edge(START, "respond")
        agent = graph.compile(store=LorelogStore(memory, fields=["text"]))

        def say(user: str, message: str) -> str:
            reply: str = agent.invoke(Turn(user=user, message=message))["reply"]
            print(f"{user}: {message}\nagent: {reply}")
            return reply

        say("ann", "home: I live in Lyon")
        say("ann", "diet: I eat no meat")
        say("ann", "home: I live in Lisbon now")
        assert say("ann", "Where do I live?") == "I live in Lisbon now"
        assert say("bob", "Where do I live?") == "You have not told me."

        memory.forget_namespace("users.ann")
        assert say("ann", "Where do I live?") == "You have not told me."


if __name__ == "__main__":
    main()
