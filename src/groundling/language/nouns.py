"""What is known of common nouns as classes: which mean the same, and which are no thing to box."""

from groundling.language import vocabulary as v
from groundling.language.lexicon import listed_tag

# Commas part the classes. The words after each are its synonyms, its young, or its close kinds.
_SAME = """
    person couple crowd folk infant youngster youth climber biker bicyclist motorcyclist driver
        kayaker diver fisherman cowboy performer singer guitarist artist vendor onlooker bystander
        shopper traveler racer wrestler boxer gymnast cheerleader goalie coach friend parent son
        daughter brother sister wife husband grandmother grandfather owner farmer waiter fireman,
    dog puppy pup doggy canine retriever terrier labrador poodle beagle collie greyhound bulldog
        spaniel hound husky dalmatian chihuahua pug dachshund rottweiler doberman german_shepherd,
    cat kitten kitty, cow cattle calf bull ox, horse pony foal, sheep lamb, rabbit bunny,
    bicycle bike, motorcycle motorbike dirt_bike, car automobile sedan suv, truck lorry pickup,
    airplane plane aeroplane aircraft airliner jet jetliner, boat sailboat motorboat speedboat,
    shirt t-shirt tshirt tee blouse jersey top, jacket coat parka blazer raincoat,
    sweater sweatshirt hoodie pullover, pants trousers jeans slacks, hat cap beanie,
    helmet hardhat hard_hat, shoe sneaker, glasses eyeglasses spectacles sunglasses,
    swimsuit bathing_suit bikini, backpack back_pack rucksack, handbag purse, suitcase luggage,
    couch sofa, television tv, refrigerator fridge, phone cellphone cell_phone smartphone,
    cup mug, racket racquet, doughnut donut, burger hamburger, rock boulder, house home,
    trash_can garbage_can, traffic_light stoplight, shrimp prawn, eggplant aubergine"""
_MEANINGS = {
    word.replace("_", " "): words[0].replace("_", " ")
    for words in map(str.split, _SAME.split(","))
    for word in words
}

# Stuff and places have no outline, and cannot be counted.
_STUFF = v.word_set("""water grass sand snow ice dirt mud gravel soil ground earth land terrain air
    sky cloud fog mist smoke rain sun sunlight sunshine sunset shade dark darkness foliage
    vegetation wood concrete pavement asphalt turf lawn floor ceiling wall carpet wave surf
    food clothes clothing gear equipment attire outfit traffic hair fur""")
_AMOUNTS = (v.PORTIONS | v.GROUPS) - {"patch"}
_PLACES = v.word_set("""field meadow pasture farmland cropland park garden yard backyard forest
    jungle desert mountain mountainside hill hillside slope cliff valley canyon beach shore
    shoreline coast ocean sea lake river stream creek pond pool street road roadway highway freeway
    sidewalk walkway path pathway trail alley city town village countryside country wilderness
    nature market playground stadium arena room kitchen office restaurant store shop mall airport
    outside inside outdoors indoors""")
AREAS = ("surface", "area", "region", "zone")
# Whatever words come before these, as in "residential area", there is no one thing to see.
_ABSTRACT = (
    v.MEASURES
    | v.PICTURES
    | v.word_set("""area region place location position space
    site setting surface landscape scenery background foreground distance direction horizon middle
    center edge side top bottom front back corner end line shape size color colour pattern style
    height type kind event game match race competition contest party parade festival ceremony show
    performance concert practice sport trick stunt jump run walk ride swim break action activity
    work job fun play fight conversation expression smile look attention moment weather summer
    winter afternoon year mixture go""")
)


def meaning(noun: str) -> str:
    """One word for all of a noun's synonyms, and "person" for every kind of person."""
    return "person" if noun in v.PEOPLE else _MEANINGS.get(noun, noun)


def broader(kind: str) -> list[str]:
    """The kind, and then what it is a kind of: a cargo ship is a ship, but a hot dog is no dog."""
    words = kind.split()
    kinds = [" ".join(words[start:]) for start in range(len(words))]
    fixed = (index for index, each in enumerate(kinds) if each in v.COMPOUNDS or each in _MEANINGS)
    return kinds[: next(fixed, len(kinds)) + 1]


def is_described(kind: str) -> bool:
    """Whether its first word describes it, as in "shiny car", and is no part of its name."""
    first = kind.partition(" ")[0]
    return len(broader(kind)) > 1 and listed_tag(first) in ("JJ", "VBN", "VBG", "VBD")


def is_thing(kind: str) -> bool:
    """Whether one could draw a box round each."""
    head = kind.rpartition(" ")[2]
    is_marked = head in AREAS and kind.removesuffix(head).endswith("ed ")  # "corroded area"
    if kind in _MEANINGS or kind in v.COMPOUNDS or is_marked:
        return True
    is_left_out = kind in _STUFF or kind in _PLACES or kind in _AMOUNTS or head in _ABSTRACT
    return not is_left_out and listed_tag(head) != "RB"


def is_body_part(kind: str) -> bool:
    return kind in v.BODY_PARTS


def is_everywhere(kind: str) -> bool:
    """Whether it is a garment or scenery, which most photos have and few are about."""
    return kind in v.GARMENTS or kind in ("shoe", "tree", "bush", "building", "window", "fence")
