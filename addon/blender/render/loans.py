"""Properties changed for the length of a render.

What they were is noted on the datablock itself, so that an undo step or a file saved meanwhile can be put right too.
"""

from typing import Any

import bpy

LOANS = "splatsmith_loans"  # a custom property: for each change, its struct's path, its name and its earlier value


def borrow(struct: bpy.types.bpy_struct, name: str, value: Any) -> None:
    owner = struct.id_data
    if LOANS not in owner:
        owner[LOANS] = {}
    path = "" if struct == owner else struct.path_from_id()
    owner[LOANS][str(len(owner[LOANS]))] = {"path": path, "name": name, "value": getattr(struct, name)}
    setattr(struct, name, value)


def give_back() -> None:
    for owner in (*bpy.data.scenes, *bpy.data.objects):
        if LOANS in owner:
            for loan in reversed(list(owner[LOANS].values())):
                setattr(owner.path_resolve(loan["path"]) if loan["path"] else owner, loan["name"], loan["value"])
            del owner[LOANS]
