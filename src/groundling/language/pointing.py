"""What a text means when it is the whole request: whom it points at, and how many it wants."""

from dataclasses import replace

from groundling.language import vocabulary as v
from groundling.language.request import Relation, Request
from groundling.language.tokens import Token


def _names_its_wearer(request: Request) -> bool:
    """People say "blue shirt" to point at a person, and "the blue shirt" for the shirt."""
    if request.head in ("top", "tee", "polo", "sleeve", "hair"):  # not "bottle top on the left"
        return bool(request.attributes) and not request.plural
    lies_somewhere = any(relation.kind in ("on", "inside") for relation in request.relations)
    points = request.attributes or not lies_somewhere  # not "jacket on a chair"
    return request.head in v.GARMENTS and bool(points) and not (request.plural or request.bare)


def _is_terse(relation: Relation) -> bool:
    """Whether an article is left out, as it is when someone points: "guy in blue shirt"."""
    landmark = relation.landmarks[0]
    has_article = landmark.description.partition(" ")[0] in v.DETERMINERS
    return not (relation.negated or has_article or landmark.plural or landmark.head in v.PAIRED)


def as_request(request: Request, tokens: list[Token]) -> Request:
    """Settle the wearer reading and `every`. `tokens` are the request's own, with their tags."""
    request = replace(request, is_request=True)
    if not tokens or tokens[0].tag in ("DET", "NUM"):
        return request
    if _names_its_wearer(request):
        garment = replace(request, description=request.subject, is_request=False)
        garment = replace(garment, places=(), relations=(), exclusions=())
        relations = (Relation("wearing", "has", (garment,)), *request.relations)
        return replace(
            request, kind="person", is_person=True, attributes=(), relations=relations, every=False
        )
    superlative = any(attribute.words.endswith("est") for attribute in request.attributes)
    is_placed = request.places or any(relation.kind != "has" for relation in request.relations)
    points = request.head in v.WOMEN | v.MEN and any(map(_is_terse, request.relations))
    names_a_class = bool(request.head) and not (superlative or is_placed or points)
    return replace(request, every=request.every or names_a_class)
