"""The words that the grammar knows by name. The lexicon covers all the others."""

from typing import NamedTuple

from groundling.language.request import Direction, RelationKind


def word_set(text: str) -> frozenset[str]:
    """Split on white space; an underscore joins the words of one entry."""
    return frozenset(entry.replace("_", " ") for entry in text.split())


def _numbered(text: str) -> dict[str, int]:
    return {word: number for number, word in enumerate(text.split(), 1)}


# Function words

POSSESSIVES = word_set("his her its their my your our whose")
SINGULAR_DETERMINERS = word_set("a an another each every")
PLURAL_DETERMINERS = word_set("these those several many both few multiple various numerous")
DETERMINERS = (
    POSSESSIVES
    | SINGULAR_DETERMINERS
    | PLURAL_DETERMINERS
    | word_set("the this some any all either")
)
PRONOUNS = word_set("""i you u he she it we they me him us them itself himself herself themselves
    each_other one_another hes shes it's he's she's there's that's they're i'm im thats theres
    there here nothing what whatever whoever where""")
INDEFINITES = word_set("anything everything")
UNIVERSALS = INDEFINITES | word_set("all any each every anyone anybody")
RELATIVES = word_set("who which that whom who's whos")
AUXILIARIES = word_set("""is are was were be been being am do does did will would could should
    may might must seems appears about_to""")
NEGATIONS = word_set("""not no never isn't isnt aren't arent doesn't doesnt don't dont wasn't
    can't cant cannot neither nor minus""")
EXCEPTIONS = word_set("""except except_for other_than apart_from aside_from excluding but_not
    not_including not_counting ignoring""")
COURTESIES = word_set("please pls plz kindly thanks thank_you hey ok okay now")
CONJUNCTIONS = word_set("and or & + as_well_as and/or plus")
CLAUSE_OPENERS = word_set(
    "while whilst as when because though but then until till although if so whereas"
)
ADVERBS = word_set("""very just only also too almost together away again still well even really
    quite else apart aside alone ahead forward backwards backward sideways upside_down
    outdoors indoors downhill uphill midair more most less all_the_way kinda sorry how
    lol wow oh um uh yes yeah hmm haha seen_from_above viewed_from_above from_above
    side_by_side nearby""")
NUMBERS = _numbered("""one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""")
LAST = -1
ORDINALS = _numbered("""first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth""") | {"last": LAST, "to last": LAST}
ABBREVIATIONS = word_set("st mr mrs ms dr mt jr sr vs approx oz lb tsp tbsp")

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
        around along alongside away_from far_from""",
    "other": """to from for across across_from opposite toward towards past outside outside_of out
        out_of off off_of up down about during after before like throughout via""",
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
PARTICLES = word_set("up down out off over around along about")

# Places

_POSITIONS: dict[Direction, str] = {
    "left": "left leftmost left_most lefthand leftest left_hand_side left_hand_corner",
    "right": "right rightmost right_most righthand rightest right_hand_side right_hand_corner",
    "top": "top topmost top_most upper uppermost highest higher",
    "bottom": "bottom bottommost lower lowest lowermost",
    "middle": "middle center centre mid central centered centred centermost middlemost",
    "front": """front frontmost foreground forefront foremost closest nearest closer nearer
        fore_ground close""",
    "back": """back backmost background back_ground rear rearmost farthest furthest farther
        further distance distant far""",
    "edge": """edge corner side end partial partially partly cut_off cutoff cut-off cropped
        offscreen partially_visible partly_visible barely_visible half_visible half_cut_off
        out_of_frame out_of_view off_screen""",
}
POSITIONS = {word: axis for axis, text in _POSITIONS.items() for word in word_set(text)}
# These name a direction alone ("the far cow") but only stress another one ("far left").
INTENSIFIERS = word_set("""far farthest furthest farther further closest nearest closer nearer
    edge corner side end close""")
NEARER = word_set("closest nearest closer nearer")
FARTHER = word_set("farthest furthest farther further far")
PLACE_FILLERS = word_set("side end part half portion area section row column most very extreme")
SIZES: dict[str, Direction] = {
    **dict.fromkeys(
        word_set("""big bigger biggest large larger largest huge giant tall taller tallest longer
            longest"""),
        "large",
    ),
    **dict.fromkeys(
        word_set("""small smaller smallest little littler littlest tiny tiniest short shorter
            shortest"""),
        "small",
    ),
}
# After these, "left" is a heading and no position.
HEADING_VERBS = word_set("""facing faces looking looks pointing points pointed turned turning
    turns heading headed going moving leaning leans tilted""")
PICTURES = word_set("""photo photograph picture pic image img view frame shot scene close-up
    closeup close_up snapshot footage video clip screenshot""")
VIEWERS = word_set("us me you u camera cam viewer photographer")

# Attributes


class Scale(NamedTuple):
    family: str
    meant: tuple[str, ...]  # the basic value that a word is nearest to, then any that it borders on
    basics: tuple[str, ...]  # all of the scale's basic values, which contradict one another


def _scale(family: str, text: str) -> dict[str, Scale]:
    """Commas part the basic values. The words after each mean it too."""
    groups = [group.split() for group in text.split(",")]
    basics = tuple(group[0] for group in groups)
    meanings: dict[str, tuple[str, ...]] = {}
    for group in groups:
        for word in group:
            meanings[word] = (*meanings.get(word, ()), group[0])
    return {word: Scale(family, meant, basics) for word, meant in meanings.items()}


_SCALES = {
    "colour": """black, brown brownish tan beige khaki bronze reddish, gray grey silver grayish,
        white whitish silver beige, red reddish maroon burgundy crimson, blue bluish navy teal aqua
        turquoise cyan, green greenish teal aqua turquoise khaki, yellow yellowish gold golden tan
        beige khaki, orange gold golden bronze reddish, pink pinkish magenta, purple violet lavender
        magenta maroon burgundy; dark, light""",
    "material": """wooden wood, metal metallic steel aluminum, plastic, glass, ceramic porcelain,
        paper cardboard, fabric cloth cotton wool, leather, stone concrete marble brick""",
    "pattern": "striped, plaid checkered checked, spotted dotted, floral, camouflage camo, plain",
    "posture": """walking, running, jumping, sitting, lying;
        standing, sitting seated, lying laying, crouching squatting kneeling""",
    "gender": "male, female",
    "age": "young, elderly",
    "state": """open opened, closed shut; full, empty; wet, dry; clean, dirty; ripe, unripe; raw,
        cooked; intact, broken damaged; new, old; lit, unlit; fresh, rotten; awake, asleep""",
}
SCALES = {
    word: scale
    for family, texts in _SCALES.items()
    for text in texts.split(";")
    for word, scale in _scale(family, text).items()
}

# Things

TONES = word_set("dark darker darkest light lighter lightest bright pale neon colored coloured")
COLOURS = TONES | {word for word, scale in SCALES.items() if scale.family == "colour"}
SHADES = TONES | word_set("army baby sky lime olive cherry forest royal mint hot off navy deep")
COMPLEXIONS = word_set("white black brown dark light")
PATTERNS = word_set("plaid striped stripes checkered camo camouflage floral denim blond blonde")
POINTERS = word_set("other next same own")
# "A group of people" is people, and "a slice of pizza" is pizza.
GROUPS = word_set("""group crowd couple pair bunch herd flock pack team line row set lot lots
    number handful trio stack pile cluster school swarm fleet variety assortment collection dozen
    series band family gathering""")
PORTIONS = word_set("""piece slice bit part half portion section kind type sort body patch chunk
    pinch dash tablespoon teaspoon tbsp tsp spoonful amount sprig clove drop splash rest pound
    ounce gram side end""")
WOMEN = word_set("woman girl lady female mom mother gal chick bride grandma waitress businesswoman")
MEN = word_set("man guy boy dude gentleman male dad father groom grandpa businessman policeman")
CHILDREN = word_set("child kid baby toddler infant boy")
ANYONE = word_set("someone somebody anyone anybody")
PEOPLE = WOMEN.union(MEN, CHILDREN, ANYONE) | word_set("""person human player adult teenager teen
    worker batter catcher umpire skier surfer rider skater skateboarder snowboarder soldier chef
    pedestrian cyclist runner swimmer dancer jockey pilot doctor nurse officer firefighter student
    teacher customer passenger spectator referee goalkeeper athlete musician tourist hiker""")
ANIMALS = word_set("""dog cat horse cow sheep bird bear elephant zebra giraffe puppy kitten
    animal goat lamb calf bull duck monkey""")
CLOTHES = word_set("""shirt t-shirt tshirt tee top jacket coat hat cap helmet dress skirt suit
    tie sweater sweatshirt hoodie hoody vest jersey uniform pants jeans shorts trousers glasses
    sunglasses goggles scarf shoe boot sock glove apron robe outfit costume blouse bikini
    swimsuit wetsuit clothes clothing sleeve gear attire tank tanktop beanie mask trunks sandal
    sneaker tux tuxedo gown blazer parka raincoat poncho kimono cardigan pullover polo overalls
    leggings khakis bandana headband visor sweatpants pajamas leotard heel mitten shades stripe
    garb hardhat""")
# Garments can name their wearer. These are clothes too, but small, or other things as well.
GARMENTS = CLOTHES - word_set("""hat cap helmet beanie visor headband bandana tie scarf mask glasses
    sunglasses shades goggles shoe boot sock sandal sneaker heel glove mitten hardhat tank gear
    stripe trunks""")
BODY_PARTS = word_set("""hand arm leg foot knee elbow shoulder eye ear wrist paw wing hair head
    face back neck mouth nose hip lap tail butt chest""")
SCENERY = word_set("mountain hill tree building house sky city skyline crowd cloud forest ocean")
STAND_INS = INDEFINITES | word_set("one ones thing things something object item others")
CONTAINERS = word_set("bowl cup mug glass glasses plate dish bottle jar box bag vase pot pan tray")
LIKENESSES = PICTURES | word_set("statue painting drawing poster reflection shadow")
MARKS = word_set("box boxes bounding_box bounding_boxes circle circles rectangle outline")
MEASURES = word_set("""minute second hour time day night morning afternoon evening degree inch
    moment taste""")
# One thing each, whatever their form.
PAIRED = word_set("""glasses sunglasses eyeglasses jeans pants shorts trousers scissors goggles
    tongs pliers binoculars headphones overalls leggings tights pajamas clothes tweezers shears
    slacks sweatpants khakis""")
UNCHANGING_PLURALS = ("sheep", "fish", "deer", "craft", "shrimp", "moose", "bison", "cattle")
# Names whose first word would be read as a colour, a place, a size or a verb.
COMPOUNDS = word_set("""top_hat tank_top crop_top tube_top halter_top bikini_top table_top
    counter_top stove_top roof_top mountain_top lap_top back_pack front_loader right_whale
    center_console orange_juice orange_peel orange_slice green_onion green_bean black_pepper
    black_bean brown_sugar red_panda blue_jay blue_whale light_bulb light_switch light_pole
    light_fixture traffic_light street_light stop_sign hot_dog cutting_board chopping_board
    dining_table dining_room living_room swimming_pool frying_pan rolling_pin baking_sheet
    baking_soda baking_powder baking_dish mixing_bowl parking_lot parking_meter washing_machine
    sewing_machine vending_machine shopping_cart shopping_bag fishing_pole fishing_rod
    bathing_suit swimming_trunk boxing_glove diving_board sleeping_bag walking_stick watering_can
    bowling_ball climbing_wall trash_can garbage_can soda_can beer_can tin_can can_opener
    drill_bit spring_roll spring_onion ground_beef ground_pork lady_bug girl_scout boy_scout
    end_table side_table plastic_wrap bottom_bracket zebra_crossing heat_sink spray_bottle
    hard_hat remote_control potted_plant stuffed_animal high_chair french_fry paper_towel
    fish_and_chips bounding_box""")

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
INSTRUCTIONS = word_set("""add mix stir pour place put cut chop slice dice mince heat cook fry
    boil bake grill season sprinkle spread serve remove drain whisk blend combine garnish peel
    grate roll fold flip toss coat dip brush rub knead squeeze crack beat mash melt simmer saute
    sauté roast rinse wash soak cover wrap transfer drizzle spray press take turn let bring fill
    layer marinate strain shred crush pulse preheat sear steam toast trim stuff arrange scoop
    keep top plate attach insert tighten open lay set apply use make dump discard break""")
ALSO_THINGS = word_set("""slice plate top toast grill brush steam coat open drain cook cover roll
    wrap layer dip crack spray stuff scoop dice peel fry press set place roast cut""")
ING_NOUNS = word_set("""building ceiling clothing railing painting awning wedding icing frosting
    topping dressing seasoning filling stuffing pudding dumpling earring drawing evening morning
    opening landing siding carving clearing bedding duckling scaffolding housing bearing""")

# Misspellings are corrected towards these and the words above, and no others.
EVERYDAY = word_set("""women people children standing sitting walking smiling laying lying
    playing eating running showing visible blurry young older empty table chair couch bench
    bottle glass bowl plate spoon knife pizza sandwich banana apple broccoli carrot donut
    doughnut cake chocolate cheese tomato potato onion chicken laptop computer keyboard monitor
    screen phone remote book clock vase umbrella suitcase luggage backpack purse bicycle
    motorcycle truck train airplane boat vehicle racket frisbee skateboard surfboard snowboard
    baseball tennis teddy toilet window pillow blanket flower plant tree fence water street shelf
    refrigerator fridge microwave beard ponytail vegetable lettuce hanging""")
