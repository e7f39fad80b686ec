import subprocess
import sys

# The first thread is held while msgspec studies `Inner`, and a second decodes `Outer` meanwhile.
_TWO_FIRST_USES = """
import sys, threading
from lorelog.base.encoding import Record, decode, encode

class Inner(Record, frozen=True):
    number: int

class Outer(Record, frozen=True):
    inner: Inner

def hold(frame, event, _):
    is_studying = event == "call" and frame.f_code.co_name == "get_class_annotations"
    if is_studying and any(value is Inner for value in frame.f_locals.values()):
        sys.setprofile(None)
        other.start()
        other.join(0.1)

data = encode(Outer(Inner(1)))
other = threading.Thread(target=decode, args=(data, Outer))
sys.setprofile(hold)
decode(data, Outer)
other.join()
"""


def test_two_threads_may_be_the_first_to_decode_a_class():
    assert subprocess.run([sys.executable, "-c", _TWO_FIRST_USES]).returncode == 0
