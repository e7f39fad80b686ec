import threading

from tests.builders import sync


def drain(feed):
    return [(c.kind, c.entry.text if c.entry else c.id) for c in iter(lambda: feed.get(0), None)]


def test_a_subscriber_hears_of_what_this_process_and_peers_do_from_then_on(homes):
    a, b = homes.team("a", "b")
    a.remember("before")

    with a.changes() as feed:
        entry = b.remember("first", scope="team")
        sync(a, b)
        assert drain(feed) == [("added", "first")]
        a.edit(entry.id, "second")
        assert drain(feed) == [("edited", "second")]
        a.forget(entry.id)
        assert drain(feed) == [("removed", entry.id)]
        a.rebuild()
        assert drain(feed) == [("reset", None)]


def test_a_waiting_subscriber_is_woken_by_another_opener(homes):
    with homes.open("a").changes() as feed:
        writer = threading.Timer(0.05, homes.open("a").remember, ["news"])
        writer.start()

        assert feed.get(timeout=60).entry.text == "news"
        writer.join()


def test_a_confined_subscriber_hears_only_of_its_namespace(homes):
    whole = homes.open("a")
    with homes.open("a", namespace="app").changes() as feed:
        ours, theirs = whole.remember("ours", namespace="app"), whole.remember("theirs")
        assert drain(feed) == [("added", "ours")]

        whole.forget(ours.id, theirs.id)

        assert drain(feed) == [("removed", ours.id)]


def test_closing_a_subscription_ends_the_loop_of_another_thread(memory):
    feed, heard = memory.changes(), threading.Event()
    listener = threading.Thread(target=lambda: [heard.set() for _ in feed], daemon=True)
    listener.start()
    memory.remember("news")
    assert heard.wait(60)

    feed.close()

    listener.join(60)
    assert not listener.is_alive() and feed.get() is None
