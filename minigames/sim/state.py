"""A simulated game: one GAME record and an array of UNIT records, and how units come and go."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record, record
from minigames.spec import rng
from minigames.spec.geometry import MAP_SIZE, VIEW, clamp, length
from minigames.spec.physics import Physics
from minigames.spec.setups import MOST_OF_A_KIND, SETUP
from minigames.units import NONE, STATS

# Raise this with any change to the rules or the records below: saved games then start afresh.
RULES_VERSION = 3

SLOTS = 256
WORD = 32  # A set of slots is several words of this many bits.
QUEUE_LENGTH = 32
SCAN_PERIOD = 8
MOST_DRAWS = 1000  # After so many places have been refused, a spawn takes the next anyway.
INCOME_BINS = 15  # Game seconds over which the collection rate is taken.

# What an order tells a unit to do.
IDLE, MOVE, FOLLOW, ATTACK, ATTACK_MOVE, PATROL, HOLD, GATHER, BUILD, CONSTRUCT = range(10)

# `target` is a unit's tag, or for BUILD the kind of building.
ORDER = record(verb="i4", target="i4", x="f4", y="f4")
MISSILE = record(due="i4", source="i4", target="i4", damage="f4")
FAILURE = record(
    tag="i4", product="i4", refusal="i4"
)  # A builder, what it was to build and why not.
_BY_KIND = (len(STATS),)

UNIT = record(
    kind="u1",
    phase="i1",  # The loop, modulo SCAN_PERIOD, on which it looks around.
    selected="?",
    moved="?",  # In this loop, by walking or being pushed.
    walking="?",
    firm="?",  # Firing or holding position, and so not to be pushed.
    ghost="?",  # Mining: passes through other units.
    hidden="?",  # Inside a refinery.
    tag="i4",  # Unique within an episode. Its low byte is the slot; 0 once the unit is gone.
    x="f4",
    y="f4",
    health="f4",
    timer="i4",
    facing_x="f4",
    facing_y="f4",
    speed="f4",
    from_x="f4",  # Where a walker stood before this loop's stride.
    from_y="f4",
    groups="i2",
    order_count="i2",
    # Combat.
    alarm="i4",  # The loop at which it will answer an attack, or 0.
    attacker="i4",  # Who raised that alarm.
    victim="i4",
    cooldown="f4",
    windup="i2",
    backswing="i2",
    post_x="f4",  # Where it stood before it gave chase, or the far end of its patrol.
    post_y="f4",
    away="?",
    bumped="?",
    # Getting round buildings.
    detour="?",
    stuck="?",
    goal_x="f4",
    goal_y="f4",
    way_x="f4",
    way_y="f4",
    planned_x="f4",
    planned_y="f4",
    # Economy.
    stage="i1",
    cargo="i1",
    cargo_is_gas="?",
    queued="i1",  # Units that a building has yet to train.
    stock="i4",
    user="i4",  # The SCV at work in this field or refinery.
    base="i4",  # Where an SCV delivers.
    harvesters="i4",
    unbuilt="i4",  # Loops of construction left.
    orders=(ORDER, (QUEUE_LENGTH,)),  # A building's first entry is its rally point.
)

GAME = record(
    rng="u8",
    loop="i4",
    loops="i4",
    score="i4",
    ended="?",
    fog="?",  # The map has fog, and a free camera.
    fog_disabled="?",
    has_economy="?",
    workers_obey="?",  # BuildMarines takes the SCVs' move, stop and attack buttons away.
    wounded="?",  # Somebody was hit in this loop.
    serial="i4",
    used="i4",  # No unit lies at or past this slot.
    mobile_count="i4",
    left="f4",
    bottom="f4",
    right="f4",
    top="f4",
    camera=VIEW,
    physics=record(**dict.fromkeys(Physics._fields, "f4")),
    setup=SETUP,
    minerals="i4",
    gas="i4",
    mined_minerals="i4",
    mined_gas="i4",
    supply_used="i4",
    supply_cap="i4",
    living=("i2", _BY_KIND),
    killed=("i2", _BY_KIND),  # Either side's deaths, whatever the cause.
    # For the score's details. Nothing of the player's heals on these maps.
    friendly_kills=("i2", _BY_KIND),
    self_destructed="i4",  # Banelings that reached a victim.
    completed=("i2", _BY_KIND),  # Trained or built, beyond what the map gave.
    training=("i2", _BY_KIND),  # Begun, and so taking supply.
    spent=("i4", _BY_KIND),  # Minerals, less refunds.
    damage_dealt="f4",
    damage_taken="f4",
    idle_worker_loops="i4",  # Summed over SCVs.
    idle_production_loops="i4",  # Summed over finished Command Centers and barracks.
    recent_minerals=("i2", (INCOME_BINS,)),
    recent_gas=("i2", (INCOME_BINS,)),
    # See refusals.py.
    refusal="i4",
    last_function="i4",
    failure_count="i4",
    failures=(FAILURE, (8,)),
    # Sets of slots by loop, for the rules to schedule work.
    scans=("i8", (SCAN_PERIOD, SLOTS // WORD)),
    removals=("i8", (SCAN_PERIOD, SLOTS // WORD)),
    mobile=("u1", (SLOTS,)),  # The slots of the units that can walk.
    missile_count="i4",
    missiles=(MISSILE, (2 * MOST_OF_A_KIND,)),
    # Grids of cells: bit x of entry y.
    visible=("i8", (MAP_SIZE,)),
    explored=("i8", (MAP_SIZE,)),
    blocked=("i8", (MAP_SIZE,)),
)


@helper
def has_cell(grid: np.ndarray, x: float, y: float) -> bool:
    return 0 <= x < MAP_SIZE and 0 <= y < MAP_SIZE and (grid[int(y)] >> int(x)) & 1 == 1


@helper
def slot_of(tag: int) -> int:
    return tag & (SLOTS - 1)


@helper
def alive(units: np.ndarray, tag: int) -> bool:
    return tag != 0 and units[slot_of(tag)].tag == tag and units[slot_of(tag)].health > 0


@helper
def distance(a: Record, b: Record) -> float:
    return length(a.x - b.x, a.y - b.y)


@helper
def gap(a: Record, b: Record) -> float:
    """From edge to edge."""
    return distance(a, b) - STATS[a.kind].radius - STATS[b.kind].radius


@helper
def place(game: Record, unit: Record, x: float, y: float) -> None:
    """The ends of a long column start outside the playable area. They may go no further out."""
    unit.x = clamp(x, game.left, game.right)
    unit.y = clamp(y, min(game.bottom, unit.y), max(game.top, unit.y))


@helper
def spawn(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> int:
    """Creates a unit and returns its slot. Each map's capacity covers all that it can create."""
    slot = 0
    while slot < game.used and units[slot].kind != NONE:
        slot += 1
    game.used = max(game.used, slot + 1)
    game.serial += 1
    game.living[kind] += 1
    unit = units[slot]
    unit.kind, unit.tag = kind, game.serial * SLOTS + slot
    unit.phase = rng.below(game, SCAN_PERIOD)
    unit.x, unit.y = x, y
    unit.health = STATS[kind].health
    unit.facing_x, unit.facing_y = 0, -1
    unit.selected = unit.walking = unit.firm = unit.ghost = unit.hidden = False
    unit.away = unit.bumped = unit.detour = unit.stuck = False
    unit.timer = unit.speed = unit.groups = unit.order_count = unit.victim = unit.cooldown = 0
    unit.windup = unit.backswing = unit.planned_x = unit.planned_y = 0
    unit.stage = unit.cargo = unit.queued = unit.stock = unit.user = unit.unbuilt = 0
    unit.alarm = unit.base = unit.harvesters = 0
    unit.orders[0].verb = IDLE
    unit.moved = STATS[kind].speed > 0  # So that it is pushed clear of its neighbours.
    if unit.moved:
        game.mobile[game.mobile_count] = slot
        game.mobile_count += 1
    return slot


@helper
def remove(game: Record, units: np.ndarray, slot: int) -> None:
    unit = units[slot]
    if STATS[unit.kind].speed > 0:
        kept = 0
        for i in range(game.mobile_count):
            if game.mobile[i] != slot:
                game.mobile[kept] = game.mobile[i]
                kept += 1
        game.mobile_count = kept
    game.living[unit.kind] -= 1
    unit.kind, unit.tag, unit.selected = NONE, 0, False


@helper
def distance_to_nearest(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> float:
    nearest = np.inf
    for unit in units[: game.used]:
        if unit.kind == kind:
            nearest = min(nearest, length(unit.x - x, unit.y - y))
    return nearest


@helper
def point_in(game: Record, area: np.ndarray) -> tuple[float, float]:
    """A random point, for an area's left, bottom, right and top."""
    x = rng.uniform(game, area[0], area[2])
    return x, rng.uniform(game, area[1], area[3])
