"""The words that the grammar knows by name. The lexicon covers all the others."""

import re
from itertools import product

from groundling.language.request import Direction, RelationKind


def word_set(text: str) -> frozenset[str]:
    """Split on white space; an underscore joins the words of one entry."""
    return frozenset(entry.replace("_", " ") for entry in text.split())


def _phrases(*slots: str) -> frozenset[str]:
    """Every way to take one entry from each slot. A lone underscore stands for no word."""
    return frozenset(" ".join(" ".join(each).split()) for each in product(*map(word_set, slots)))


def _numbered(text: str) -> dict[str, int]:
    return {word: number for number, word in enumerate(text.split(), 1)}


# Function words

POSSESSIVES = word_set("his her its their my your our whose")
SINGULAR_DETERMINERS = word_set("a an another")
PLURAL_DETERMINERS = word_set("these those several many few multiple various each every")
DETERMINERS = POSSESSIVES | SINGULAR_DETERMINERS | PLURAL_DETERMINERS
DETERMINERS |= word_set("the this some any all both either numerous")
NEW = word_set("a an one another other second")
PRONOUNS = word_set("""i you u he she it we they me him us them itself himself herself themselves
    each_other one_another hes shes they're thats theres there here what where how_many nothing
    nobody no_one""")
INDEFINITES = word_set("anything everything")
UNIVERSALS = INDEFINITES | word_set("all any each every anyone anybody")
RELATIVES = word_set("who which that whom whos")
AUXILIARIES = word_set("""is are was were be been being am do does did will would could should
    may might must seems appears about_to made_of made_from""")
NEGATIONS = word_set("""not no never isn't isnt aren't arent doesn't doesnt don't dont wasn't
    can't cant cannot neither nor minus hasn't hasnt haven't havent""")
EXCEPTIONS = word_set("""except except_for other_than apart_from aside_from excluding but_not
    not_including not_counting ignoring ignore but_ignore but_skip rather_than instead_of""")
COURTESIES = word_set("""please pls plz kindly thanks thank_you hey ok okay now for_me just
    only also what_about how_about etc keep_an_eye_on keep_track_of take_a_look_at get_rid_of""")
COURTESIES |= _phrases("in", "the this", "photo picture image video")
COURTESIES |= _phrases("go find locate detect identify", "and")
COURTESIES |= _phrases("draw put", "a _", "box boxes bounding_box bounding_boxes circle", "around")
COURTESIES |= _phrases("the _", "location locations position coordinates bounding_boxes", "of for")
CONJUNCTIONS = word_set("and or & + as_well_as and/or plus")
CLAUSE_OPENERS = word_set("while whilst as when because though but then until till although if so")
ADVERBS = word_set("""still well even forward upside_down indoors midair more less how nearby
    all_the_way sorry lol oh um yes side_by_side seen_from_above from_above""")
PICTURES = word_set("photo photograph picture pic image view frame shot scene close-up closeup")
_VIEWERS = "us me you u camera cam viewer the_camera the_cam the_viewer"
# These speak of the picture itself, and name nothing in it.
ASIDES = _phrases("of", "the this _", "photo picture pic image frame shot scene") | {"of screen"}
ASIDES |= _phrases("at to toward towards for from away_from facing", _VIEWERS)
NUMBERS = _numbered("""one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""") | {"dozen": 12}
ORDINALS = _numbered("""first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth""") | {"last": -1, "third to last": -3, "3rd to last": -3}
ORDINALS |= dict.fromkeys(_phrases("second 2nd next", "to from _", "last"), -2)

# Relations

_PREPOSITIONS: dict[RelationKind, str] = {
    "above": "above over",
    "below": "below under underneath beneath",
    "front": "ahead_of",
    "behind": "behind beyond",
    "between": "between in_between inbetween",
    "inside": "in inside into within inside_of in_to among amongst amid through",
    "on": "on onto upon atop ontop_of ontop on_to aboard",
    "has": "with w without of along_with",
    "near": """near by beside besides at next_to nextto close_to near_to adjacent_to against
        around along alongside away_from far_from far_away_from""",
    "other": """to from for across across_from opposite toward towards past outside outside_of out
        out_of off off_of up down about during after before like than via""",
}
_VERBS: dict[RelationKind, str] = {
    "has": """has have having had wearing wears wear wore dressed clad holding holds hold
        carrying carries carry containing contains sporting gripping clutching filled topped
        covered lacking lacks lack missing""",
    "on": "riding rides ride",
    "near": """touching touches hugging kissing petting feeding eating biting drinking cutting
        lifting pushing pulling grabbing leaning using reading kicking catching swinging""",
}
PREPOSITIONS = {word: kind for kind, text in _PREPOSITIONS.items() for word in word_set(text)}
VERB_KINDS = {word: kind for kind, text in _VERBS.items() for word in word_set(text)}
LACKS = word_set("without lacking lacks lack missing")
FAR = ("away from", "far from")
APART = word_set("behind beside next_to near by front left right under underneath below above")
# What follows these is not in the photo: "closer than any other", "sign that says stop".
UNSEEN = word_set("than like see say says saying reads labelled labeled titled named")
PARTICLES = word_set("up down out off over around along about")

# Places

_POSITIONS: dict[Direction, str] = {
    "left": "left leftmost left_most lefthand leftest left_hand_side left_hand_corner",
    "right": "right rightmost right_most righthand rightest right_hand_side right_hand_corner",
    "top": "top topmost top_most upper uppermost highest higher",
    "bottom": "bottom bottommost bottom_most lower lowest lowermost",
    "middle": "middle center centre mid central centered centred centermost middlemost",
    "front": """front frontmost foreground forefront foremost closest nearest closer nearer
        fore_ground close nearest_us nearest_the_camera closest_us front_and_center""",
    "back": """back backmost background back_ground rear rearmost farthest furthest farther
        further distance distant far""",
    "edge": """edge corner side end partial partially partly cut_off cutoff cut-off cropped
        offscreen partially_visible partly_visible barely_visible half_visible half_cut_off
        out_of_frame out_of_view off_screen partially_seen partially_shown""",
}
POSITIONS = {word: axis for axis, text in _POSITIONS.items() for word in word_set(text)}
_NEAR_TO = "near close_to closer_to closest_to nearest_to in_front_of"
POSITIONS |= dict.fromkeys(_phrases(_NEAR_TO, _VIEWERS), "front")
POSITIONS |= dict.fromkeys(_phrases("far_from farthest_from furthest_from", _VIEWERS), "back")
DISTANCES = word_set("closest nearest closer nearer farthest furthest farther further")
# These name a direction alone ("the far cow") but only stress another one ("far left").
INTENSIFIERS = {*DISTANCES, "far", "edge", "corner", "side", "end", "close"}
PLACE_FILLERS = word_set("side end part half portion area section row column most very extreme")
_SIZES: dict[Direction, str] = {
    "large": "big bigger biggest large larger largest tall taller tallest longer longest huge",
    "small": "small smaller smallest little littler littlest short shorter shortest tiny tiniest",
}
SIZES = {word: size for size, text in _SIZES.items() for word in word_set(text)}
EXTREMES = {x for x in (*POSITIONS, *SIZES, "most") if x.endswith(("most", "est"))} - DISTANCES
EXTREMES |= {word for word in SIZES if word.endswith("er")}
# After these, "left" is a heading and no position.
HEADING_VERBS = word_set("""facing faces looking looks pointing points pointed turned turning
    turns heading headed going moving leaning leans tilted staring showing""")

# Attributes

# Semicolons part the scales of a family, and commas the basic values of a scale, which contradict
# one another. The words after a basic value mean it too, or lie between it and another.
SCALES = {
    "colour": """black, brown brownish tan beige khaki bronze reddish, gray grey silver grayish,
        white whitish silver beige, red reddish maroon burgundy crimson, blue bluish navy teal aqua
        turquoise cyan, green greenish teal aqua turquoise khaki, yellow yellowish gold golden tan
        beige khaki, orange gold golden bronze reddish, pink pinkish magenta, purple violet lavender
        magenta maroon burgundy; dark, light""",
    "material": """wooden wood, metal metallic steel aluminum, plastic, glass, ceramic porcelain,
        paper cardboard, fabric cloth cotton wool, leather, stone concrete marble brick""",
    "pattern": "striped, plaid checkered checked, spotted dotted, floral, camouflage camo, plain",
    "posture": """standing, sitting seated, lying laying, crouching squatting kneeling;
        walking, running, jumping, sitting, lying""",
    "gender": "male, female",
    "age": "young, elderly",
    "state": """open opened, closed shut; full, empty; wet, dry; clean, dirty; ripe, unripe; raw,
        cooked; intact, broken damaged; new, old; lit, unlit; fresh, rotten; awake, asleep""",
}
GRADED = frozenset(re.findall(r"\w+", " ".join(SCALES.values())))
TONES = word_set("dark darker darkest light lighter lightest bright pale neon colored coloured")
COLOURS = TONES | frozenset(re.findall(r"\w+", SCALES["colour"]))
SHADES = TONES | word_set("army baby sky lime olive cherry forest royal mint hot off navy deep")
COMPLEXIONS = word_set("white black brown dark light")
PATTERNS = word_set("plaid striped checkered camo camouflage floral denim blond blonde")
POINTERS = word_set("other next same own non single different individual")

# Things

# "A group of people" is people, and "a slice of pizza" is pizza.
GROUPS = word_set("""group crowd couple pair bunch herd flock pack team line row set lot lots
    number handful trio stack pile cluster school swarm fleet variety assortment collection dozen
    series band family gathering instance""")
PORTIONS = word_set("""piece slice bit part half portion section kind type sort body patch chunk
    pinch dash tablespoon teaspoon tbsp tsp spoonful amount sprig clove drop splash rest pound
    ounce gram side end""")
WOMEN = word_set("woman girl lady female mom mother gal bride grandma waitress businesswoman")
MEN = word_set("man guy boy dude gentleman male dad father groom grandpa businessman policeman")
CHILDREN = word_set("child kid baby toddler infant boy")
ANYONE = word_set("someone somebody anyone anybody")
PEOPLE = WOMEN.union(MEN, CHILDREN, ANYONE) | word_set("""person human player adult teenager teen
    worker batter catcher umpire skier surfer rider skater skateboarder snowboarder soldier chef
    pedestrian cyclist runner swimmer dancer jockey pilot doctor nurse officer firefighter student
    teacher customer passenger spectator referee goalkeeper athlete musician tourist hiker""")
ANIMALS = word_set("""dog cat horse cow sheep bird bear elephant zebra giraffe puppy kitten
    animal goat lamb calf bull duck monkey lion tiger fox deer pig rabbit penguin goose panda""")
ANIMATE = PEOPLE | ANIMALS
# Garments can name their wearer. The other clothes are small, or are other things as well.
GARMENTS = word_set("""shirt t-shirt tshirt tee top jacket coat dress skirt suit sweater sweatshirt
    hoodie hoody vest jersey uniform pants jeans shorts trousers apron robe outfit costume blouse
    bikini swimsuit wetsuit clothes clothing sleeve attire tanktop tux tuxedo gown blazer parka
    raincoat poncho kimono cardigan pullover polo overalls leggings khakis sweatpants pajamas""")
CLOTHES = GARMENTS | word_set("""hat cap helmet hardhat beanie visor headband bandana tie scarf mask
    glasses sunglasses shades goggles shoe boot sock sandal sneaker heel glove mitten tank gear
    stripe trunks leotard garb""")
BODY_PARTS = word_set("""hand arm leg foot knee elbow shoulder eye ear wrist paw wing hair head
    face back neck mouth nose hip lap tail butt chest finger thumb lip chin forehead torso""")
STAND_INS = INDEFINITES | word_set("one ones thing things something object item others")
DRINKS = word_set("wine drinking beer shot water")
# What a person is in without wearing it.
ENCLOSURES = word_set("""car truck van bus train boat kayak canoe raft chair seat wheelchair couch
    bed stroller cart tent booth room kitchen door doorway window mirror field grass water pool""")
# "In motion" and "on sale" name nothing to look for.
CIRCUMSTANCES = PICTURES | word_set("""motion action flight air midair focus profile use work play
    rest sale display half line queue lead place position spot turn jump hurry general let
    direction angle unison dusk dawn noon weather""")
LIKENESSES = PICTURES | word_set("statue painting drawing poster reflection shadow")
MEASURES = word_set("minute second hour time day night morning evening degree inch taste way")
# One thing each, whatever their form.
PAIRED = word_set("""glasses sunglasses eyeglasses jeans pants shorts trousers scissors goggles
    tongs pliers binoculars headphones overalls leggings tights pajamas clothes tweezers shears
    slacks sweatpants khakis""")
UNCHANGING_PLURALS = ("sheep", "fish", "deer", "craft", "shrimp", "moose", "bison", "cattle")
# Names whose first word would be read as a colour, a place, a size or a verb.
COMPOUNDS = word_set("""top_hat table_top counter_top stove_top lap_top back_pack front_loader
    center_console orange_juice orange_peel orange_slice green_onion green_bean black_pepper
    black_bean brown_sugar red_panda blue_jay blue_whale light_bulb light_switch light_pole
    light_fixture traffic_light street_light stop_sign hot_dog cutting_board dining_table frying_pan
    baking_sheet baking_soda baking_powder baking_dish mixing_bowl parking_lot parking_meter
    fishing_pole bathing_suit paper_clip trash_can can_opener drill_bit spring_roll spring_onion
    ground_beef swimming_pool lady_bug end_table plastic_wrap zebra_crossing heat_sink spray_bottle
    hard_hat remote_control potted_plant stuffed_animal high_chair paper_towel bounding_box""")
COMPOUNDS |= _phrases("no_parking no_entry no_smoking do_not_enter one_way", "sign")
COMPOUNDS |= _phrases("front back rear", "wheel tire tyre door bumper fender leg paw")
COMPOUNDS |= _phrases("tank crop tube halter bikini bottle roof mountain", "top")

# Verbs

# The lexicon comes from news text, where many of these are nouns.
ACTIONS = word_set("""walk run jump ride stand sit play look hold wear throw catch climb swim
    dance smile pose watch wait talk work rest sleep lie lay lean leap race slide swing surf
    skate kick hit drink eat read sing stare point reach pull push carry chase splash perform
    gather fly drive cross wave laugh shake paddle hang roll dive bite lick fight hug kiss hike
    jog cook pass take make use show try prepare enjoy help move pick blow stroll float bounce
    crouch kneel balance tackle gaze toss sniff wade march cheer lift touch attempt face grab
    feed dig step chat""")
# These need no article before their object: "count sheep", "mark cracks".
SEEKING = word_set("""find show count mark point look looking search searching focus zoom detect
    locate identify select highlight segment track outline circle spot label annotate click""")
SHOWING = word_set("show shows showing depicts contain contains have has")
MOVING = word_set("put place move set stack drop insert hang load pour throw")
INSTRUCTIONS = word_set("""add mix stir pour place put cut chop slice dice mince heat cook fry
    boil bake grill season sprinkle spread serve remove drain whisk blend combine garnish peel
    grate roll fold flip toss coat dip brush rub knead squeeze crack beat mash melt simmer saute
    sauté roast rinse wash soak cover wrap transfer drizzle spray press take turn let bring fill
    layer marinate strain shred crush pulse preheat sear steam toast trim stuff arrange scoop
    keep top plate attach insert tighten open lay set apply use make dump discard break""")
# In a run-on list, these finish a name ("olive *oil*"), start one ("*soy* milk") or stand alone.
NAME_ENDERS = word_set("""oil sauce powder juice paste stock broth seed leaf flake starch vinegar
    breast thigh wing crumb mixture slice piece ball ring cheese cream yolk zest extract sheet pan
    dish processor bowl bean sprout wrapper cube strip mix batter dough wine noodle pot paper""")
NAME_STARTERS = word_set("soy sesame olive sea bell cayenne vegetable coconut peanut chili ground")
STAPLES = word_set("salt oil sauce sugar flour water butter powder juice paste vinegar")
ING_NOUNS = word_set("""building ceiling clothing railing painting awning wedding icing frosting
    topping dressing seasoning filling stuffing pudding dumpling earring drawing evening morning
    opening landing siding carving clearing bedding duckling scaffolding housing bearing""")
