"""The control path's latest messages, by the fingerprints that the traces name them with."""

from collections import OrderedDict

from bfm_tools.bags.reader import WIRES, Record

CAPACITY = 20_000  # messages: over two minutes


class Recent:
    def __init__(self) -> None:
        self._records: OrderedDict[int, Record] = OrderedDict()

    def add(self, record: Record) -> None:
        wire = WIRES[record.topic]
        if len(wire.body(record.data)) != wire.dtype.itemsize:
            raise record.misfit()
        self._records[wire.fingerprint(record.data)] = record
        if len(self._records) > CAPACITY:
            self._records.popitem(last=False)

    def find(self, fingerprint: int) -> Record | None:
        return self._records.get(int(fingerprint))
