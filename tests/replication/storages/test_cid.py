import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelog_replication.storages.cid import cid_of, is_cid

# As `computeRawCid` of the npm package @lighthouse-ai/core 0.1.1 gave them.
THEIRS = {
    "bafkreihdwdcefgh4dqkjv67uzcmw7ojee6xedzdetojuzjevtenxquvyku": b"",
    "bafkreicmbdcb5gnrvnrs5jsufv3kvjqe6zmjits47onofhu5k4vn4bx6mi": b"lorelog",
    "bafkreigr4cyxzb2qimuhjcgevomlxbhqq5czboqiuhrrbvihm77wl2ykle": "Größe 東京".encode(),
    "bafkreicav7zotuwysixepl6umshgsz2jofmhqx55dwuhbzyrajtl7fciqa": bytes(range(256)),
    "bafkreifspibstbhkrjv6y4amhvxwh6h47p4p7dxyp2lsrep63jhousvnbq": bytes(262_145),
}


@pytest.mark.parametrize("cid", THEIRS)
def test_our_cids_equal_those_of_lighthouses_package(cid):
    assert cid_of(THEIRS[cid]) == cid


@given(st.binary())
def test_a_cid_is_recognised_and_a_near_miss_is_not(data):
    cid = cid_of(data)

    assert is_cid(cid)
    for miss in [cid[:-1], cid + "\n", cid.upper(), cid[:-1] + "b", "bafybei" + cid[7:]]:
        assert not is_cid(miss)
