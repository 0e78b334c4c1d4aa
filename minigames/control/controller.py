"""Turns actions into pysc2 calls, and frames into observations, the same way for both backends."""

import numpy as np

from minigames.compiled import compiled, helper
from minigames.control import unit_groups
from minigames.control.leads import survey, wave_of
from minigames.control.tracking import REMEMBERED_ORDERS, remember_move, track
from minigames.records import (
    CALL,
    LAST_ORDER,
    MARINE_ESTIMATE,
    SEEN,
    SIZE,
    Frames,
    Observation,
    Record,
    as_bytes,
    copies_of,
    plain,
    record,
)
from minigames.spec import action_tables
from minigames.spec import functions as fn
from minigames.spec.geometry import pixel_of
from minigames.spec.maps import Map
from minigames.spec.setups import LIMITS

_is_selection = helper(fn.is_selection)

MEMORY = record(
    available="i8",  # The functions that the latest frame offers.
    loop="i4",
    unit_count="i4",
    wave="i4",  # Of the leads, under fog.
    function="i4",  # The last call,
    who="i4",  # and whom it was for.
    commanded="?",  # Since the last selection.
    selected_some="?",  # The last selection was not of the whole army.
    selected_idle="?",  # The last selection was of idle workers, who may be off the screen.
    marine_x=("i4", (2,)),  # The tracked marines' pixels.
    marine_y=("i4", (2,)),
)


@helper
def _sort_key(unit: Record) -> int:
    """Every field has its bits, so the game's own order leaves no trace. `kind` has twelve."""
    key = (unit.kind * 64 + unit.x + 16) * 64 + unit.y + 16
    key = (key * 2048 + min(unit.health, 2047)) * 2 + unit.selected
    key = (key * 64 + min(unit.cooldown, 63)) * 64 + min(unit.orders, 63)
    key = (key * 128 + unit.progress) * 64 + min(unit.harvesters, 63)
    return key * 4 + unit.task


@helper
def _sort(seen: np.ndarray, count: int, keys: np.ndarray, listed: np.ndarray) -> None:
    for i in range(count):
        keys[i] = _sort_key(seen[i])
    for i in range(count):
        rank, key = 0, keys[i]
        for j in range(count):  # Counting has no branch to mispredict.
            rank += keys[j] < key + (j < i)
        listed[rank] = seen[i]


@helper
def _offer(
    action: Record,
    status: int,
    player: Record,
    seen: np.ndarray,
    marines: np.ndarray,
    memory: Record,
) -> bool:
    if action.mode == fn.QUEUED and action_tables.MARINE_0 <= action.who <= action_tables.MARINE_1:
        # With no order to follow, or unselected, this action would only repeat the plain move's.
        orders = marines[action.who - action_tables.MARINE_0].orders
        if status != unit_groups.SELECTED or not 0 < orders < REMEMBERED_ORDERS:
            return False
    if status == unit_groups.SELECTED:
        return unit_groups.offers(memory, action.function)
    return status == unit_groups.UNSELECTED and unit_groups.could_call(
        action.function, player, seen
    )


@compiled
def _observe(
    table: np.ndarray,
    which: np.ndarray,
    fresh: bool,
    statuses: np.ndarray,
    players: np.ndarray,
    seen: np.ndarray,
    memories: np.ndarray,
    marines: np.ndarray,
    listed: np.ndarray,
    offered: np.ndarray,
    selects: np.ndarray,
    keys: np.ndarray,
) -> None:
    for g in range(len(which)):
        if not which[g]:
            continue
        player, memory, count = players[g], memories[g], players[g].unit_count
        if fresh:
            memory.loop, memory.unit_count, memory.function = player.loop, count, fn.NO_OP
            memory.commanded = memory.selected_some = memory.selected_idle = False
        _sort(seen[g], count, keys, listed[g])
        for gone in listed[g, count : memory.unit_count]:
            gone.kind = gone.x = gone.y = gone.health = gone.selected = gone.cooldown = 0
            gone.orders = gone.progress = gone.harvesters = gone.task = 0
        units = listed[g, :count]
        if marines.shape[1] > 0 and count >= player.army > 0:
            army = units[count - player.army :]  # Marines sort last.
            pair = track(marines[g], army, player.loop - memory.loop, memory)
            for i in range(2):
                memory.marine_x[i], memory.marine_y[i] = army[pair[i]].x, army[pair[i]].y
                marines[g, i].stale = max(marines[g, i].stale, count > memory.unit_count)
        memory.loop, memory.unit_count = player.loop, count
        memory.available = statuses[g].available
        who, status = -1, 0
        for base in range(len(table)):
            if table[base].who != who:
                who = table[base].who
                status = unit_groups.selection_status(who, player, units, marines[g], memory)
            offered[g, base] = _offer(table[base], status, player, units, marines[g], memory)
            selects[g, base] = offered[g, base] and status == unit_groups.UNSELECTED


@compiled
def _survey(
    which: np.ndarray,
    fresh: bool,
    players: np.ndarray,
    minimaps: np.ndarray,
    counts_waves: bool,
    memories: np.ndarray,
    leads: np.ndarray,
) -> None:
    for g in range(len(which)):
        if which[g]:
            wave = wave_of(players[g]) if counts_waves else 0
            if not survey(minimaps[g], fresh or wave != memories[g].wave, leads[g]):
                survey(minimaps[g], True, leads[g])  # One has slipped by.
            memories[g].wave = wave


@helper
def _aim(action: Record, xy0: int, xy1: int, call: Record) -> None:
    call.function, call.mode = action.function, action.mode
    if action.targets:
        call.x, call.y = pixel_of(xy0 if action.targets & action_tables.XY0 else xy1)
    if action.targets == action_tables.XY0 | action_tables.XY1:
        call.x2, call.y2 = pixel_of(xy1)


@compiled
def _decide(
    table: np.ndarray,
    actions: np.ndarray,
    listed: np.ndarray,
    offered: np.ndarray,
    selects: np.ndarray,
    memories: np.ndarray,
    marines: np.ndarray,
    last_orders: np.ndarray,
    calls: np.ndarray,
    used: np.ndarray,
) -> None:
    for g in range(len(actions)):
        base, call, memory, last = actions[g, 0], calls[g], memories[g], last_orders[g]
        action = table[base]
        if selects[g, base]:
            unit_groups.select(action.who, listed[g, : memory.unit_count], memory, call)
        elif offered[g, base]:
            _aim(action, actions[g, 1], actions[g, 2], call)
            used[g, 0], used[g, 1] = (
                action.targets & action_tables.XY0 != 0,
                action.targets & action_tables.XY1 != 0,
            )
            if action_tables.MARINE_0 <= action.who <= action_tables.MARINE_1:
                remember_move(
                    marines[g, action.who - action_tables.MARINE_0],
                    call.x,
                    call.y,
                    action.mode == fn.QUEUED,
                )
        last.age += 1
        if _is_selection(call.function):
            memory.commanded, memory.selected_some = False, call.function != fn.SELECT_ARMY
            memory.selected_idle = call.function == fn.SELECT_IDLE_WORKER
        elif call.function not in (fn.NO_OP, fn.MOVE_CAMERA):
            last.base, last.x, last.y, last.age = base, call.x, call.y, 0
            memory.commanded = True
        memory.function, memory.who = call.function, action.who


class Controller:
    """Holds each game's memory of its own orders. It sees frames, and never a game's state."""

    def __init__(self, spec: Map, games: int) -> None:
        self._table = action_tables.as_records(spec.rows)
        self._keys = np.zeros(spec.capacity, np.int64)
        self.memories = np.zeros(games, MEMORY)
        self.marines = np.zeros((games, 2 * spec.tracks_marines), MARINE_ESTIMATE)
        self.leads = np.zeros((games, SIZE * spec.fog, SIZE), np.int8)
        self.last_orders = np.zeros(games, LAST_ORDER)
        self.listed = np.zeros((games, spec.capacity), SEEN)
        self._shown = spec.listed
        self._counts_waves = not spec.variation.keys() & LIMITS  # By the usual counts and rewards.
        self.offered = np.zeros((games, len(spec.rows)), np.int8)
        self.selects = np.zeros_like(self.offered)

    def observe(self, frames: Frames, which: np.ndarray, fresh: bool) -> None:
        """Takes in the frames of the games in `which`, each an episode's first if `fresh`."""
        if fresh:
            plain(self.listed)[which] = 0
            plain(self.last_orders)[which] = (-1, 0, 0, 0)
        _observe(
            self._table,
            which,
            fresh,
            frames.status,
            frames.player,
            frames.units,
            self.memories,
            self.marines,
            self.listed,
            self.offered,
            self.selects,
            self._keys,
        )
        if self.leads.size:
            player, waves = frames.player, self._counts_waves
            _survey(which, fresh, player, frames.minimap, waves, self.memories, self.leads)

    def observation(self, frames: Frames) -> Observation:
        """New arrays, which later steps leave alone."""
        parts = {
            "units": plain(self.listed)[:, : self._shown],
            "player": plain(frames.player),
            "marines": plain(self.marines),
            "leads": self.leads,
            "last_order": plain(self.last_orders),
            "available": self.offered,
            "selects": self.selects,
            "screen": frames.screen,
            "minimap": frames.minimap,
        }
        return copies_of(parts)

    def decide(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The CALLs [B] for int32 actions [B, 3], and which targets they read [B, 2].

        A base action that is masked becomes a no-op, so the game offers every call that is made.
        """
        calls, used = np.zeros(len(actions), CALL), np.zeros((len(actions), 2), bool)
        _decide(
            self._table,
            actions,
            self.listed,
            self.offered,
            self.selects,
            self.memories,
            self.marines,
            self.last_orders,
            calls,
            used,
        )
        return calls, used

    def overrule(self, calls: np.ndarray) -> None:
        """After `decide`: these calls are being made instead, as in a person's recorded play."""
        memories, selecting = self.memories, fn.is_selection(calls["function"])
        memories["function"] = calls["function"]
        memories["commanded"] &= ~selecting
        memories["selected_some"][selecting] = calls["function"][selecting] != fn.SELECT_ARMY
        memories["selected_idle"][selecting] = False

    def state(self) -> dict[str, np.ndarray]:
        """Views of everything that it remembers: writing to them restores it."""
        names = ("memories", "marines", "leads", "last_orders", "listed", "offered", "selects")
        return {name: as_bytes(getattr(self, name)) for name in names}
