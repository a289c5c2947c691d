"""Assigns each new picture to training or validation. A picture never changes its split."""

from groundling.backbones.cache import digest
from groundling.labelling.store import Db, one

VALIDATION_SHARE = 0.2  # of the groups

# The groups that are linked to one by twins, which are pictures with the same pixels.
_LINKED = """
    with recursive linked (key) as (
        select ? union
        select case key when group_name then fingerprint else group_name end
        from linked join pictures on group_name = key or fingerprint = key
    )
    select group_name, max(split) from pictures where group_name in linked group by group_name
"""


def assign_splits(db: Db) -> None:
    new = [x for (x,) in db.execute("select distinct group_name from pictures where split is null")]
    groups = one(db, "select count(distinct group_name) from pictures")
    held_out = one(db, "select count(distinct group_name) from pictures where split = 'val'")
    wanted = min(max(round(VALIDATION_SHARE * groups), 1), groups - 1)
    placed: set[str] = set()
    for group in sorted(new, key=lambda group: digest(ascii(group))):  # a shuffle that repeats
        if group in placed:
            continue
        linked = dict(db.execute(_LINKED, [group]))
        known = linked[group] or next(filter(None, linked.values()), None)
        has_room = held_out + len(linked) <= wanted or (not held_out and 2 * len(linked) <= groups)
        split = known or ("val" if has_room else "train")
        if split == "val":
            held_out += sum(side is None for side in linked.values())
        query = "update pictures set split = ? where group_name = ? and split is null"
        db.executemany(query, [(side or split, name) for name, side in linked.items()])
        placed.update(linked)


def twins_apart(db: Db) -> int:
    """How many pictures have twins in another split, as a dataset's own split can have it."""
    leaks = "select 1 from pictures group by fingerprint having count(distinct split) > 1"
    return one(db, f"select count(*) from ({leaks})")
