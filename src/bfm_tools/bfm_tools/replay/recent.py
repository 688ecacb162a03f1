"""The control path's latest messages, by the fingerprints that the traces name them with."""

from collections import OrderedDict

import numpy as np

from bfm_core.world import SCAN_POINTS
from bfm_ros.control_path import Scan
from bfm_tools.bags.reader import WIRES, Record

CAPACITY = 20_000  # messages: over two minutes


class Recent:
    def __init__(self) -> None:
        self._records: OrderedDict[float, Record] = OrderedDict()

    def add(self, record: Record) -> None:
        wire = WIRES[record.topic]
        if len(wire.body(record.data)) != wire.dtype.itemsize:
            raise record.misfit()
        is_timed = record.topic == "controller_scan"  # no trace names it
        self._records[record.decoded().time if is_timed else wire.fingerprint(record.data)] = record
        if len(self._records) > CAPACITY:
            self._records.popitem(last=False)

    def find(self, fingerprint: int) -> Record | None:
        return self._records.get(int(fingerprint))

    def scan_for(self, time: float) -> Scan:
        """The one that the controller's policy had for the state of that time."""
        record = self._records.get(time)
        return record.decoded() if record else Scan(time, np.zeros(len(SCAN_POINTS)))
