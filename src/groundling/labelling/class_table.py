"""The classes of a stored run. Each keeps its id whatever it is called, and whatever is added."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from groundling.errors import GroundlingError
from groundling.labelling.store import Db, insert, one, update

UNDECIDED, REJECTED = "undecided", "reject"
KEPT = ("accept", "pick", "edit", "draw")  # the verdicts by which a person vouches for a box


@dataclass(frozen=True)
class ClassCounts:
    """A class, and how many of its boxes are in each state."""

    name: str
    number: int  # its id in YOLO; COCO's is one more
    undecided: int
    accepted: int  # moved and drawn boxes too
    rejected: int
    is_dropped: bool


class ClassTable:
    """The classes as one transaction sees them.

    A box keeps the id of its own class through a merge, so merging takes no time and can be undone.
    """

    def __init__(self, db: Db) -> None:
        self.rows = {row["id"]: row for row in db.execute("select * from classes order by number")}
        self._boxes: dict[int, Counter[str]] = defaultdict(Counter)
        for id, verdict, count in db.execute("select * from tallies"):
            self._boxes[self.root(id)]["kept" if verdict in KEPT else verdict] += count
        sought = db.execute("select class from requests where is_sought")
        in_use = {self.root(id) for (id,) in sought}
        in_use |= {id for id, boxes in self._boxes.items() if boxes["kept"] or boxes[UNDECIDED]}
        self.in_use = [id for id in self.rows if id in in_use]
        self.live = {self.name(id): id for id in self.in_use if not self.rows[id]["is_dropped"]}

    def root(self, id: int) -> int:
        """The class that this one was merged into, or itself."""
        return self.rows[id]["merged_into"] or id

    def name(self, id: int) -> str:
        return self.rows[self.root(id)]["name"]

    def is_live(self, id: int) -> bool:
        """Whether its boxes are shown and exported."""
        return self.live.get(self.name(id)) == self.root(id)

    def members(self, root: int) -> list[int]:
        return [id for id in self.rows if self.root(id) == root]

    def named(self, name: str) -> int | None:
        """The class of that name, which may be dropped or out of use."""
        roots = (id for id in self.rows if self.root(id) == id and self.name(id) == name)
        return self.live.get(name) or next(roots, None)

    def require(self, name: str) -> int:
        if (id := self.named(name)) is None:
            raise GroundlingError(f"This run has no class '{name}'.")
        return id

    def by_number(self) -> list[str | None]:
        """The names in the order of their ids in exports, with None for an id that is unused."""
        names = {self.rows[id]["number"]: name for name, id in self.live.items()}
        return [names.get(number) for number in range(max(names, default=-1) + 1)]

    def counts(self) -> list[ClassCounts]:
        return [
            ClassCounts(
                row["name"],
                row["number"],
                boxes[UNDECIDED],
                boxes["kept"],
                boxes[REJECTED],
                bool(row["is_dropped"]),
            )
            for row, boxes in ((self.rows[id], self._boxes[id]) for id in self.in_use)
        ]


def add_class(db: Db, name: str) -> int:
    number = one(db, "select coalesce(max(number) + 1, 0) from classes")
    return insert(db, "classes", {"name": name, "number": number})


def sought(db: Db) -> dict[str, str]:
    """What the last run asked for, and the name that it gave each."""
    return dict(db.execute("select text, name from requests where is_sought order by class, rowid"))


def texts_by_class(db: Db) -> dict[str, list[str]]:
    """Each live class's name -> what is asked for it, which is nothing if a person made it."""
    table = ClassTable(db)
    texts: dict[str, list[str]] = {name: [] for name in table.live}
    for text, id in db.execute("select text, class from requests where is_sought order by rowid"):
        if table.is_live(id):
            texts[table.name(id)].append(text)
    return texts


def dropped(db: Db) -> set[tuple[str, str]]:
    """The pairs of `sought` whose class a review dropped."""
    table = ClassTable(db)
    rows = db.execute("select text, name, class from requests where is_sought")
    return {(text, name) for text, name, id in rows if table.rows[table.root(id)]["is_dropped"]}


def seek(db: Db, names: Mapping[str, str]) -> dict[str, int]:
    """Make `names`, from text to class name, the run's requests. Returns each text's class id.

    A text keeps its class, and with it every decision, when the options give it a new name.
    """
    before = {row["text"]: row for row in db.execute("select * from requests")}
    table = ClassTable(db)
    ids = {
        text: row["class"]
        for text, row in before.items()
        if row["is_sought"] and row["name"] == names.get(text)
    }
    by_name = {names[text]: table.root(id) for text, id in ids.items()}
    new_names: dict[int, set[str]] = defaultdict(set)
    for text in names.keys() & before.keys():
        new_names[table.root(before[text]["class"])].add(names[text])

    for text, name in names.items():
        if text in ids:
            continue
        old = table.root(before[text]["class"]) if text in before else None
        if old and new_names[old] != {name}:  # its texts go separate ways
            old = None
        namesake = table.named(name)
        if namesake and name not in new_names.get(namesake, {name}):  # it is being renamed
            namesake = None
        id = by_name.get(name) or namesake or old or add_class(db, name)
        if name not in by_name:
            update(db, "classes", id, {"name": name, "is_dropped": False})
        if old and old != id:
            db.execute("update classes set merged_into = ? where ? in (id, merged_into)", (id, old))
        ids[text] = by_name[name] = id

    db.execute("update requests set is_sought = 0")
    rows = [(text, name, ids[text]) for text, name in names.items()]
    db.executemany("insert or replace into requests values (?, ?, ?, 1)", rows)
    return ids


def start_over(db: Db) -> None:
    """Forget every class and suggestion. Only for a run in which nothing was ever decided."""
    for table in "boxes", "tallies", "requests", "classes":
        db.execute(f"delete from {table}")
    db.execute("update pictures set asked = '', unfound = '[]'")
