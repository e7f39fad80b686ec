"""A stand-in for Lighthouse's upload hosts, API and gateways, written from its manual and SDK."""

import hashlib
import json
import re
import uuid
from urllib.parse import parse_qsl, urlsplit

from lorelog_replication.storages.cid import cid_of
from tests.replication.storages.loopback import Answer, LoopbackServer
from tests.tokens import random_password

CHUNK_BYTES = 262_144


class Lighthouse(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.key = random_password(seed=7)
        self.files = []  # oldest first
        self.content = {}  # by CID. As on IPFS, a deletion leaves it readable.
        self.blob_ids = {}
        self.page_files = 2_000
        self.newest_first = True
        self.total_counts_page = False
        self._uploads = 0

    @property
    def environment(self):
        return {
            "LIGHTHOUSE_API_KEY": self.key,
            "LIGHTHOUSE_API_URL": self.url,
            "LIGHTHOUSE_UPLOAD_URL": self.url,
            "LIGHTHOUSE_GATEWAY_URL": self.url,
            "LIGHTHOUSE_WALRUS_UPLOAD_URL": f"{self.url}/walrus",
            "LIGHTHOUSE_WALRUS_GATEWAY_URL": f"{self.url}/walrus",
            "no_proxy": "127.0.0.1",
        }

    def add(self, file_name, data):
        cid = cid_of(data)
        if len(data) > CHUNK_BYTES:  # It would name a node that links the chunks.
            cid = "bafybei" + cid_of(cid.encode())[7:]
        self._uploads += 1
        self.content[cid] = data
        self.files.append(
            {
                "id": str(uuid.uuid4()),
                "cid": cid,
                "fileName": file_name,
                "fileSizeInBytes": str(len(data)),
                "createdAt": 1_700_000_000_000 + self._uploads,
                "encryption": False,
            }
        )
        return cid

    def answer(self, request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        if "/ipfs/" in url.path:
            data = self.content.get(url.path.rpartition("/")[2])
            return Answer(404) if data is None else Answer(body=data)
        if url.path == "/api/lighthouse/walrus_blobs":
            blob_ids = self.blob_ids.get(query["cid"])
            return _json(blobIds=blob_ids) if blob_ids else _json(404, error="not found")
        if (given := request.headers["Authorization"]) != f"Bearer {self.key}":
            return _json(401, error=f"{given} is not valid")
        match request.method, url.path, request.headers["X-Storage-Type"], query:
            case "POST", "/api/v0/add", None, {"cid-version": "1"}:
                return self._upload(request, on_walrus=False)
            case "POST", "/walrus/api/v0/add", "walrus", {"cid-version": "1"}:
                return self._upload(request, on_walrus=True)
            case "GET", "/api/user/files_uploaded", _, {"lastKey": last}:
                return self._page(last)
            case "DELETE", "/api/user/delete_file", _, {"id": file_id}:
                return self._delete(file_id)
        return _json(400, error="no such request")

    def _upload(self, request, on_walrus):
        part = request.body.split(b"--" + request.headers.get_boundary().encode())[1]
        head, _, data = part.removesuffix(b"\r\n").partition(b"\r\n\r\n")
        name = re.search(r' name="file"; filename="([^"/]+)"', head.decode())[1]
        cid = self.add(name, data)
        if on_walrus:
            self.blob_ids[cid] = [hashlib.sha256(cid.encode()).hexdigest()[:43]]
        progress = _json(Name=name, Bytes=len(data)).body
        return Answer(body=b"%s\n%s\n" % (progress, _json(Name=name, Hash=cid, Size="1").body))

    def _page(self, last):
        files = self.files[::-1] if self.newest_first else self.files
        ids = ["null", *(file["id"] for file in files)]
        page = files[ids.index(last) :][: self.page_files] if last in ids else []
        return _json(fileList=page, totalFiles=len(page if self.total_counts_page else files))

    def _delete(self, file_id):
        for file in self.files:
            if file["id"] == file_id:
                self.files.remove(file)
                return _json(message="deleted")
        return _json(400, error="no such file")


def _json(status=200, **fields):
    return Answer(status, json.dumps(fields).encode())
