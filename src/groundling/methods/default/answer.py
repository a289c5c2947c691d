"""How one request is answered.

    request + candidates -> short list -> a verdict on each condition -> fit -> choice

A box's *fit* is the chance that it meets every condition, and is all that a threshold applies to.
The *choice* orders the boxes by which is most likely meant. Both come from weighted sums of cues,
which small functions in the files beside this one measure. A landmark or an exclusion is a request
too, and is answered in the same way.
"""

from dataclasses import dataclass, replace

import numpy as np

from groundling.boxes import iou
from groundling.language import Attribute, Relation, Request
from groundling.methods.default import choice, conditions, instances, kinds, places
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.efforts import Effort
from groundling.methods.default.learned import Learned
from groundling.methods.default.query import Query, QueryReader
from groundling.methods.default.verdicts import Shortlist, Verdict, either, judge
from groundling.methods.default.weights import Cues, Weights, at, logits
from groundling.methods.ranking import Sighting, sigmoid

SEEN = 0.1  # the fit from which an explanation shows a landmark's box
TAUGHT_IN_CHOICE = 2.0  # the other cues of the choice know nothing of a name that was learned
UNSEEN_IN_WHOLE = -0.2  # of the benefit that being asked for gives
VOUCHING_REACH = 3.0  # logits behind the clearest box
LABELLED = 0.35  # the cue from which the detector of fixed classes vouches for a box


@dataclass
class Answerer:
    """Answers requests about one photo's candidates."""

    candidates: Candidates
    read: QueryReader
    weights: Weights
    learned: Learned
    effort: Effort

    def answer(self, request: Request, is_target: bool = True) -> Shortlist:
        """Judge the likeliest boxes on every condition, and then weigh which one is meant."""
        request = self.learned.as_named(request)
        query = self.read(request)
        answer = self._find_kind(request, query, is_target)
        for attribute in query.attributes:
            contrast = self.read.contrast(attribute, request.kind)
            cues = conditions.attribute_cues(self.candidates, answer.ids, attribute, *contrast)
            self._add_verdict(answer, request, is_target, attribute.words, attribute, cues)
        for relation in request.relations:
            if not any(each.kind or each.attributes or each.places for each in relation.landmarks):
                continue  # "looking for something" leaves nothing to check
            earlier = answer.verdicts.pop() if relation.is_alternative else None
            self._check_relation(answer, request, is_target, relation)
            if earlier:  # "with a helmet or a cap"
                answer.verdicts[-1] = either(earlier, answer.verdicts[-1])
        for exclusion in request.exclusions:
            excluded = self.answer(exclusion, is_target=False)
            chances = conditions.not_among(answer, exclusion, excluded, self.weights)
            answer.verdicts.append(Verdict(f"not {exclusion.text}", chances))
        # Ordinals come last, because they count only the boxes that have passed so far.
        answer.verdicts += places.place_verdicts(request, answer.boxes, answer.peers)
        self._choose(answer, request, is_target)
        if request.in_sentence:  # "men chase a ball" has its men, even if the ball does not show
            answer.verdicts = [v for v in answer.verdicts if "relation.landmark" not in v.cues]
        answer.share_failures()
        return answer

    def _find_kind(self, request: Request, query: Query, is_target: bool) -> Shortlist:
        """The short list, with the verdict on whether each box is a thing of the right kind."""
        candidates, weights = self.candidates, self.weights
        kind = at(kinds.kind_cues(candidates, query.words, query.classes[None]), np.s_[:, 0])
        if query.head and request.name not in self.learned.rows:
            kind["kind.label"] += kinds.subkind_cue(candidates, query, query.head)
        taught = self.learned.of_name(candidates, request.name, logits(kind, weights))  # (N,)
        kind["kind.name"] += taught
        evidence = logits(kind, weights)

        # The choice has a cue of its own for looks, so they are not counted twice.
        cues = {"choice.kind": evidence - weights["kind.look"] * kind["kind.look"]}
        cues["choice.kind"] += TAUGHT_IN_CHOICE * taught
        cues |= choice.prominence_cues(candidates, request, sigmoid(evidence))
        if is_target and choice.points_at_some(request):
            cues |= choice.wording_cues(candidates, request, self.read, self.learned, taught)

        labelled = candidates.labelled(query.classes[None])[:, 0]
        if is_target and candidates.are_given:
            ids = np.flatnonzero(candidates.regions.choosable)
            things = instances.each_by_itself(candidates.boxes[ids])
        else:
            ids = self._shortlist(request, is_target, evidence, cues)
            is_labelled = labelled[ids] > LABELLED
            things = instances.find_instances(candidates.boxes[ids], evidence[ids], is_labelled)
        kind = at(kind, ids) | kinds.context_cues(evidence[ids], request, is_target)
        # Each closer view offers more look-alikes, so its boxes need more evidence, not less.
        kind["kind.asked"][candidates.is_close_up[ids]] = UNSEEN_IN_WHOLE

        # A crop shows more than pooled features do, but costs a pass, so only doubt earns one.
        # It knows nothing of a name that was learned.
        if is_target and request.kind and not (taught.any() or candidates.is_glance):
            doubtful = kinds.doubtful(logits(kind, weights), things)
            kind["kind.crop"] = kinds.crop_cue(candidates, ids, doubtful, query.words)[things.best]
        verdict = judge(query.name, kind, weights, limit=float(kinds.says_something(request)))
        boxes = candidates.refined(ids, query.words.semantic, query.colours)
        if taught.any() and not candidates.are_given:  # the detector's own votes know less
            boxes = instances.voted(candidates.boxes, evidence, ids)
            boxes = self.learned.resized(boxes, request.name)
        # Asking for one thing vouches for that one, and hardly for those that it is counted among.
        asked = kind["kind.asked"] * np.exp(kind["kind.behind"] / VOUCHING_REACH)
        plainly = sigmoid(logits(kind | {"kind.asked": asked}, weights))
        return Shortlist(query, ids, boxes, things, [verdict], plainly, at(cues, ids))

    def _shortlist(
        self, request: Request, is_target: bool, evidence: np.ndarray, cues: Cues
    ) -> np.ndarray:
        """Many boxes by their kind where things are counted or sorted out. Else a few: the
        likeliest to be meant, and the clearest, so that no small thing is lost for being small.
        """
        boxes = self.candidates.boxes
        if request.every or request.is_ranked or request.is_part or not is_target:
            return instances.shortlist(boxes, evidence, instances.MAX_INSTANCES)
        promise = logits(cues, self.weights) + self.weights["choice.kind"] * evidence
        ids = instances.shortlist(boxes, promise, instances.MAX_REFERENTS)
        clearest = instances.shortlist(boxes, evidence, instances.MAX_CLEAREST)
        is_new = iou(boxes[clearest], boxes[ids]).max(axis=1) <= instances.SAME_BOX_IOU
        return np.concatenate([ids, clearest[is_new]])

    def _check_relation(
        self, answer: Shortlist, request: Request, is_target: bool, relation: Relation
    ) -> None:
        """Find the landmarks, and add the verdict on how each box stands to them."""
        landmarks = [self.answer(each, is_target=False) for each in relation.landmarks]
        if relation.kind == "has":
            wordings = self.read.with_and_without(request, relation.landmarks[0])
            # Where every owner is sorted into those with and without, each is worth a crop.
            sorts = request.is_request and (request.every or relation.negated)
            cues, limit, best = conditions.has_cues(
                self.candidates, answer, relation, landmarks[0], wordings, self.weights, sorts
            )
        else:
            cues, limit, best = conditions.relation_cues(answer, relation, landmarks, self.weights)
        for said, found, indices in zip(relation.landmarks, landmarks, best, strict=False):
            if found.fit.max() > SEEN:
                answer.landmarks.append(Sighting(relation.words, said.text, found.boxes[indices]))

        named = " and ".join(each.text for each in relation.landmarks)
        if relation.kind in ("closest", "farthest"):  # the landmark must be there either way
            self._add_verdict(
                answer, request, is_target, named, replace(relation, negated=False), cues
            )
            chances = self._by_distance(answer, request, relation, landmarks[0])
            answer.verdicts.append(Verdict(f"{relation.words} {named}", chances))
        else:
            self._add_verdict(
                answer, request, is_target, f"{relation.words} {named}", relation, cues, limit
            )

    def _add_verdict(
        self,
        answer: Shortlist,
        request: Request,
        is_target: bool,
        words: str,
        condition: Attribute | Relation,
        cues: Cues,
        limit: np.ndarray | float = 1.0,
    ) -> None:
        prior = conditions.prior_cue(request, condition, is_target)
        cues = cues | {"condition.prior": np.full(len(answer.ids), prior)}
        answer.verdicts.append(judge(words, cues, self.weights, condition.negated, limit))

    def _by_distance(
        self, answer: Shortlist, request: Request, relation: Relation, landmark: Shortlist
    ) -> np.ndarray:
        """(K,) chances. To be the closest is to be the first, counted from the landmark."""
        box = landmark.boxes[landmark.meant(self.weights).argmax()]
        distances = self.candidates.distances(answer.boxes, box)
        positions = distances if relation.kind == "farthest" else -distances
        count = request.count or 1
        chances = places.chance_of_rank(relation.rank, count, positions, answer.boxes, answer.peers)
        return 1 - chances if relation.negated else chances

    def _choose(self, answer: Shortlist, request: Request, is_target: bool) -> None:
        """Add the cues for the choice that set the boxes against each other."""
        cues, weights = answer.cues, self.weights
        if request.is_request:
            cues["choice.detected"] = choice.detected_cue(answer)
        cues["choice.fit"] = choice.fit_cue(answer.verdicts)
        cues["choice.margin"] = choice.margin_cue(answer, weights)
        rivals = choice.rivals(logits(cues, weights), answer.instances.is_best)
        cues |= places.place_cues(request.places, answer.boxes, rivals)
        if is_target and choice.is_worth_crops(request) and not self.candidates.is_glance:
            said = self.read.encoder.appearance_text([choice.wording(request)])[0]
            cues["choice.crop"] = choice.crop_cue(
                self.candidates, answer.ids, logits(cues, weights), said, self.effort
            )
