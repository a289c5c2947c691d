"""How often a model's recent suggestions were accepted, which tells a person when to stop."""

from dataclasses import dataclass

from groundling.labelling.class_table import ClassTable
from groundling.labelling.store import Db, one

# Whole pictures are counted, since a person rejects a picture's wrong boxes first.
RECENT_PICTURES = 10
_RECENT = f"""
    select class, verdict, count(*) from boxes indexed by boxes_by_picture
    where verdict != 'undecided' and revision > :since and picture in (
        select distinct picture from boxes indexed by boxes_decided
        where verdict != 'undecided' and revision > :since
        order by revision desc limit {RECENT_PICTURES}
    ) group by class, verdict
"""


@dataclass(frozen=True)
class Acceptance:
    """The decisions on the last few pictures that have any."""

    suggested: int  # the model's boxes that were judged
    accepted: int  # those of them that were kept as they were
    drawn: int  # boxes that the model missed
    is_since_teach: bool  # False until something is decided after a Teach


def recent_acceptance(db: Db) -> Acceptance:
    classes, taught_at = ClassTable(db), one(db, "select taught_at from run")
    since_teach = db.execute(_RECENT, {"since": taught_at}).fetchall() if taught_at else []
    rows = since_teach or db.execute(_RECENT, {"since": 0}).fetchall()

    def count(*verdicts: str) -> int:
        return sum(n for id, verdict, n in rows if verdict in verdicts and classes.is_live(id))

    suggested = count("accept", "reject", "pick", "edit")
    return Acceptance(suggested, count("accept"), count("draw"), bool(since_teach))
