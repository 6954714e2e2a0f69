"""The launches of a stable radix sort whose length only the device knows."""

from dataclasses import dataclass

import torch

from .device import Device
from .launch import Launch


@dataclass(frozen=True)
class Sorted:
    launches: list[Launch]
    keys: torch.Tensor
    values: torch.Tensor


def radix_sort(
    device: Device,
    keys: torch.Tensor,
    values: torch.Tensor | None,
    count: torch.Tensor,
    bits: int,
    kept: torch.Tensor | None = None,
) -> Sorted:
    """Sorts the first `count` keys by their lowest `bits`. Both arrays are used as scratch space.

    Without `values`, the result holds each key's original position. With `kept`, keys equal to DROPPED are left out
    and the number of the others is written there.
    """
    passes = max(1, -(-bits // device.shape.digit_bits))
    digit_bits = -(-bits // passes)
    digits = 1 << digit_bits
    chunks = max(1, min(device.grain.sort_chunks, len(keys) // device.grain.shortest_chunk))
    table, totals = device.empty(digits, chunks, dtype=torch.int32), device.empty(digits, dtype=torch.int32)
    spare_keys, spare_values = torch.empty_like(keys), torch.empty_like(keys)
    launches = []
    for index in range(passes):
        one_pass = {"count": count, "keys": keys, "shift": index * digit_bits}
        one_pass |= {"digits": digits, "chunks": chunks, "table": table}
        outputs = {"sorted_keys": spare_keys, "sorted_values": spare_values, "kept": kept}
        launches += [
            Launch("count_digits", chunks, **one_pass),
            Launch("scan_rows", digits, table=table, columns=chunks, totals=totals),
            Launch("move_by_digit", chunks, sort_pass=one_pass, totals=totals, values=values, **outputs),
        ]
        keys, spare_keys = spare_keys, keys
        values, spare_values = spare_values, torch.empty_like(keys) if values is None else values
        if kept is not None:
            count, kept = kept, None
    assert values is not None
    return Sorted(launches, keys, values)
