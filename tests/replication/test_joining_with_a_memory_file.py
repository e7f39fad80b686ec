from lorelog_replication import Node
from tests.builders import texts


async def test_an_edit_saved_before_becoming_anothers_device_comes_along(homes):
    a, laptop = homes.open("a"), homes.open("x")
    laptop.remember("I prefer tabs")
    laptop.file.update()
    laptop.file.path.write_text(laptop.file.path.read_text().replace("tabs", "spaces"))

    async with Node.open(a, gossip=False) as ours, Node.open(laptop, gossip=False) as theirs:
        await theirs.join(await ours.invite(device=True), confirm=lambda name: True)

    assert texts(laptop) == texts(a) == ["I prefer spaces"]
