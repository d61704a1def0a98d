"""Opening what earlier releases stored.

Their manifests and checkpoints need no code: later versions only added fields with defaults.
"""

import numpy as np

# An index of format 1 has no facts and no clocks.
INDEX_ENTRY_1 = np.dtype(
    [("fingerprint", "<i8"), ("plies", "<u2"), ("result", "u1"), ("learn", "u1")]
)


def widened(rows: np.ndarray, layout: np.dtype) -> np.ndarray:
    """Return rows of an older format in `layout`, whose added fields come last and are zero."""
    if rows.dtype == layout:
        return rows
    wide = np.zeros((len(rows), layout.itemsize), np.uint8)
    wide[:, : rows.itemsize] = rows.view(np.uint8).reshape(-1, rows.itemsize)
    return wide.view(layout)[:, 0]
